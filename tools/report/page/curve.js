// The simulated speed-up against the number of workers.
'use strict';

function drawCurve(run) {
  const [width, height, left, bottom] = [576, 280, 44, 38];
  const svg = d3.select('#curve').attr('viewBox', [0, 0, width, height]);
  const measured = [run.workers, run.measured > 0 ? run.work / run.measured : 1];
  const [fewest, most] = d3.extent(run.curve, ([workers]) => workers);
  const [least, best] =
      d3.extent([...run.curve, measured], ([, speedup]) => Math.max(speedup, 0.25));
  const top = 2 ** Math.ceil(Math.log2(best * 1.1));
  const x = d3.scaleLog().domain([fewest, most]).range([left, width - 20]);
  const y = d3.scaleLog().domain([least, top]).range([height - bottom, 12]).clamp(true);
  const powers = (last) => d3.range(Math.floor(Math.log2(last)) + 1).map((power) => 2 ** power);

  const across = d3.axisBottom(x).tickValues(powers(most)).tickFormat(String);
  const upwards = d3.axisLeft(y).tickValues(powers(top)).tickFormat((speedup) => `${speedup}x`);
  svg.append('g').attr('transform', `translate(0,${height - bottom})`).call(across);
  svg.append('g')
      .attr('transform', `translate(${left},0)`)
      .call(upwards.tickSize(left + 20 - width));
  svg.append('text').attr('x', width / 2).attr('y', height - 4).text('workers');

  const line = d3.line().x(([workers]) => x(workers)).y(([, speedup]) => y(speedup));
  const lastIdeal = Math.min(most, top);
  svg.append('path').attr('class', 'ideal').attr('d', line([[1, 1], [lastIdeal, lastIdeal]]));
  svg.append('path').attr('class', 'predicted').attr('d', line(run.curve));
  const addDot = ([workers, speedup], kind, radius) => {
    const dot = svg.append('circle').attr('class', kind).attr('r', radius);
    dot.attr('cx', x(workers)).attr('cy', y(speedup));
  };
  run.curve.forEach((point) => addDot(point, 'predicted', 3));
  addDot(measured, 'measured', 5);
  const label = svg.append('text').text('this run');
  label.attr('x', x(measured[0]) + 9).attr('y', Math.min(y(measured[1]) + 14, height - bottom - 6));
}
