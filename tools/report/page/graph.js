// The tasks before and after a chosen one, in columns.
'use strict';

class Neighbourhood {
  static depth = 2;
  static mostInColumn = 10;
  static box = {width: 176, height: 38, pitchX: 228, pitchY: 48};

  constructor(run, choose) {
    this.run = run;
    this.choose = choose;
    this.svg = d3.select('#graph');
  }

  /** A task that the program's own code created is not shown as its child. */
  static parentOf(task) {
    return task.parent?.parent ? [task.parent] : [];
  }

  /** Gives each task's column and row. The critical path comes first in a column. */
  place(chosen) {
    const places = new Map([[chosen, {column: 0, row: 0}]]);
    const before = (task) => [...task.predecessors, ...Neighbourhood.parentOf(task)];
    const after = (task) => [...task.successors, ...task.children];
    for (const [direction, neighbours] of [[-1, before], [1, after]]) {
      let tasks = [chosen];
      for (let step = 1; step <= Neighbourhood.depth; ++step) {
        tasks = [...new Set(tasks.flatMap(neighbours))].filter((task) => !places.has(task));
        tasks.sort((one, other) => other.isCritical - one.isCritical);
        tasks = tasks.slice(0, Neighbourhood.mostInColumn);
        tasks.forEach((task, row) => {
          places.set(task, {column: direction * step, row: row - (tasks.length - 1) / 2});
        });
      }
    }
    return places;
  }

  show(chosen) {
    const {width, height, pitchX, pitchY} = Neighbourhood.box;
    const places = this.place(chosen);
    const [firstColumn, lastColumn] = d3.extent([...places.values()], (place) => place.column);
    const lastRow = d3.max([...places.values()], (place) => place.row);
    const corner = (task) => {
      const {column, row} = places.get(task);
      return [2 + (column - firstColumn) * pitchX, 2 + (row + lastRow) * pitchY];
    };
    this.svg.attr('width', (lastColumn - firstColumn) * pitchX + width + 4);
    this.svg.attr('height', 2 * lastRow * pitchY + height + 4);
    this.svg.selectAll('*').remove();
    this.drawArrows(places, corner);
    this.drawTasks([...places.keys()], corner, chosen);
    this.describe(chosen);
  }

  drawArrows(places, corner) {
    const {width, height} = Neighbourhood.box;
    const head = this.svg.append('marker').attr('id', 'head').attr('orient', 'auto');
    head.attr('markerWidth', 7).attr('markerHeight', 7).attr('refX', 6).attr('refY', 3.5);
    head.append('path').attr('d', 'M1,1 L6,3.5 L1,6 Z');
    for (const [task, place] of places) {
      for (const from of [...task.predecessors, task.parent]) {
        if (!(places.get(from)?.column < place.column)) continue;
        const [[fromX, fromY], [toX, toY]] = [corner(from), corner(task)];
        const ends = {source: [fromX + width, fromY + height / 2], target: [toX, toY + height / 2]};
        const arrow = this.svg.append('path').attr('d', d3.linkHorizontal()(ends));
        arrow.attr('marker-end', 'url(#head)').classed('child', from === task.parent);
      }
    }
  }

  drawTasks(tasks, corner, chosen) {
    const {width, height} = Neighbourhood.box;
    const shorten = (text) => text.length > 22 ? `${text.slice(0, 21)}…` : text;
    const boxes = this.svg.selectAll('g')
                      .data(tasks)
                      .join('g')
                      .attr('class', (task) => `task ${kindClass(task.kind)}`)
                      .classed('on-path', (task) => task.isCritical)
                      .classed('chosen', (task) => task === chosen)
                      .attr('transform', (task) => `translate(${corner(task)})`)
                      .on('click', (task) => this.choose(task.id));
    boxes.append('title').text((task) => taskName(this.run, task));
    for (const layer of ['backing', 'face']) {  // The backing hides arrows that pass behind.
      const rectangle = boxes.append('rect').attr('class', layer);
      rectangle.attr('width', width).attr('height', height).attr('rx', 4);
    }
    const addLine = (y, text) => boxes.append('text').attr('x', 8).attr('y', y).text(text);
    addLine(16, (task) => shorten(taskName(this.run, task).replace(/ \(.*:\d+\)$/, '')));
    addLine(
        31,
        (task) => task.isJoin ? 'all of these have ended' : `#${task.id}, ${timeText(task.work)}`);
  }

  describe(task) {
    const name = [task.label, task.isJoin ? 'join' : kindName(this.run, task.kind)].filter(Boolean);
    const path = task.isCritical ? ' It is on the critical path.' : '';
    document.getElementById('chosen').textContent =
        `#${task.id}, ${name.join(' of ')}: ${timeText(task.work)} from ${timeText(task.start)}. ` +
        `It follows ${task.predecessorCount} and is followed by ${task.successorCount}.${path}`;
  }

  showMissing() {
    this.svg.attr('height', 0).selectAll('*').remove();
    document.getElementById('chosen').textContent =
        'That task is not in this page. Of a long run ' +
        'it has the critical path and the longest tasks; heddle report --from and --to show any part.';
  }
}
