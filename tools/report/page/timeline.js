// What each worker ran, on a canvas that zooms.
'use strict';

class Timeline {
  static labelWidth = 200;
  static rightMargin = 28;
  static axisHeight = 24;
  static pathHeight = 4;
  static shortestView = 200;

  /** `choose` is called with a task's number when its bar is clicked. */
  constructor(run, choose) {
    this.run = run;
    this.box = document.getElementById('timeline');
    this.canvas = this.box.querySelector('canvas');
    this.svg = d3.select(this.box).select('svg');
    this.axis = this.svg.append('g');
    this.rowHeight = Math.max(3, Math.min(38, Math.floor(600 / run.lanes.length)));
    this.view = [run.from, Math.max(run.to, run.from + Timeline.shortestView)];
    this.whole = d3.scaleLinear().domain(this.view);
    this.zoom = d3.zoom().on('zoom', () => this.draw(d3.event.transform));
    this.chosen = null;

    this.addLabels();
    d3.select(this.canvas).call(this.zoom);
    this.canvas.addEventListener('mousemove', (event) => this.describe(this.barAt(event)));
    this.canvas.addEventListener('click', (event) => {
      const bar = this.barAt(event);
      if (bar && bar.task >= 0) choose(bar.task);
    });
    window.addEventListener('resize', () => this.layOut());
    this.layOut();
  }

  addLabels() {
    const every = Math.ceil(14 / this.rowHeight);
    const rows = d3.range(0, this.run.lanes.length, every);
    this.svg.append('g')
        .selectAll('text')
        .data(rows)
        .join('text')
        .attr('y', (row) => Timeline.axisHeight + (row + 0.5) * this.rowHeight)
        .attr('dy', '0.2em')
        .text((row) => this.run.lanes[row].name.replace(/ \(.*/, ''));  // Less a device's model.
  }

  layOut() {
    const widest =
        d3.max(this.svg.selectAll('g + g > text').nodes(), (text) => text.getBBox().width);
    const left = Math.min((widest ?? 0) + 12, Timeline.labelWidth);
    this.width = Math.max(this.box.clientWidth - left - Timeline.rightMargin, 100);
    this.height = this.run.lanes.length * this.rowHeight;
    this.svg.attr('width', this.box.clientWidth).attr('height', Timeline.axisHeight + this.height);
    this.axis.attr('transform', `translate(${left},${Timeline.axisHeight - 2})`);
    Object.assign(this.canvas.style, {
      left: `${left}px`,
      top: `${Timeline.axisHeight}px`,
      width: `${this.width}px`,
      height: `${this.height}px`,
    });
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;

    const [from, to] = this.whole.range([0, this.width]).domain();
    const corners = [[0, 0], [this.width, this.height]];
    this.zoom.extent(corners).translateExtent(corners);
    this.zoom.scaleExtent([1, (to - from) / Timeline.shortestView]);
    this.show(...this.view);
  }

  show(from, to) {
    const [, most] = this.zoom.scaleExtent();
    const factor = Math.max(1, Math.min(this.width / (this.whole(to) - this.whole(from)), most));
    const canvas = d3.select(this.canvas).call(this.zoom.scaleTo, factor);
    canvas.call(this.zoom.translateTo, this.whole((from + to) / 2), 0);
  }

  showAll() {
    this.show(...this.whole.domain());
  }

  zoomBy(factor) {
    d3.select(this.canvas).call(this.zoom.scaleBy, factor);
  }

  /** Outlines a task, and brings it into view if it is outside. */
  point(task) {
    this.chosen = task.id;
    const [from, to] = this.view;
    const middle = (task.start + task.end) / 2;
    const isInView = task.end >= from && task.start <= to;
    isInView ? this.show(from, to) : this.show(middle - (to - from) / 2, middle + (to - from) / 2);
  }

  draw(transform) {
    this.scale = transform.rescaleX(this.whole);
    this.view = this.scale.domain();
    this.box.dataset.view = this.view.map(Math.round).join(' ');
    const [unit, length] = unitFor(this.view[1]);
    const axis = d3.axisTop(this.scale).ticks(this.width / 130).tickSizeOuter(0);
    this.axis.call(axis.tickFormat((time) => `${Number((time / length).toPrecision(12))} ${unit}`));

    const pen = this.canvas.getContext('2d');
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    this.colours = new Map();
    this.run.lanes.forEach((lane, row) => this.drawLane(pen, lane.bars, row * this.rowHeight));
  }

  colourOf(className) {
    if (!this.colours.has(className)) {
      const sample = d3.select(this.box).append('i').attr('class', `swatch ${className}`);
      this.colours.set(className, sample.style('background-color'));
      sample.remove();
    }
    return this.colours.get(className);
  }

  /** Bars that share a pixel are drawn as one, as solid as that pixel's time was busy. */
  drawLane(pen, bars, top) {
    const [from, to] = this.view;
    let pixel = null;
    for (let at = d3.bisector((bar) => bar.end).left(bars, from); bars[at]?.start <= to; ++at) {
      const bar = bars[at];
      const left = Math.max(this.scale(bar.start), -1);
      const width = Math.min(this.scale(bar.end), this.width + 1) - left;
      const busy = bar.busyPercent / 100;
      if (pixel && (width >= 1 || Math.floor(left) !== pixel.left)) {
        this.drawBar(pen, pixel, top);
        pixel = null;
      }
      if (width >= 1) {
        const edge = Math.round(left);
        this.drawBar(pen, {...bar, left: edge, width: Math.round(left + width) - edge, busy}, top);
        continue;
      }
      pixel ??= {left: Math.floor(left), width: 1, busy: 0, widest: -1};
      pixel.busy += width * busy;
      pixel.isCritical ||= bar.isCritical;
      if (width > pixel.widest)
        Object.assign(pixel, {widest: width, kind: bar.kind, task: bar.task});
    }
    if (pixel) this.drawBar(pen, pixel, top);
  }

  drawBar(pen, {left, width, busy, kind, task, isCritical}, top) {
    const pathHeight = Math.min(Timeline.pathHeight, this.rowHeight / 3);
    const height = this.rowHeight - 2 * pathHeight;
    pen.globalAlpha = Math.max(0.25, Math.min(busy, 1));
    pen.fillStyle = this.colourOf(kindClass(kind));
    pen.fillRect(left, top, width > 4 ? width - 1 : width, height);
    pen.globalAlpha = 1;
    if (isCritical) {
      pen.fillStyle = this.colourOf('critical');
      pen.fillRect(left, top + height + 1, width, pathHeight);
    }
    if (task === this.chosen) {
      pen.strokeStyle = getComputedStyle(this.box).color;
      pen.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
    }
  }

  /** The bar under the pointer, or one within a few pixels. */
  barAt(event) {
    const bars = this.run.lanes[Math.floor(event.offsetY / this.rowHeight)]?.bars ?? [];
    const at = d3.bisector((bar) => bar.end).left(bars, this.scale.invert(event.offsetX));
    const isNear = (bar) => bar && this.scale(bar.start) - 3 <= event.offsetX &&
        event.offsetX <= this.scale(bar.end) + 3;
    return [bars[at], bars[at - 1]].find(isNear);
  }

  describe(bar) {
    let text = '';
    if (bar) {
      const task = this.run.tasks.get(bar.task);
      const name = task?.label || kindName(this.run, bar.kind);
      const span = `${timeText(bar.end - bar.start)} from ${timeText(bar.start)}`;
      text = bar.count === 1 ? `${name}: ${span}` :
                               `${bar.count} stretches of work in ${span}, ${
                                   bar.busyPercent}% busy. The longest: ${name}`;
    }
    document.getElementById('pointed').textContent = text;
  }
}
