// Puts the views together.
'use strict';

/** The longest task on the critical path, if that has one, since it is the first to look at. */
function firstChoice(run) {
  const weight = (task) => (task.parent ? 2 : 0) + task.isCritical;
  const tasks = [...run.tasks.values()];
  return tasks[d3.scan(
      tasks, (one, other) => weight(other) - weight(one) || other.work - one.work)];
}

function findTask(run, text) {
  const number = text.match(/^#?(\d+)$/)?.[1];
  if (number !== undefined) return Number(number);
  return [...run.tasks.values()].find((task) => taskName(run, task).includes(text))?.id;
}

function start() {
  d3.selectAll('.scripted').attr('hidden', null);
  const run = readRun();
  const choose = (id) => {
    const task = run.tasks.get(id);
    if (task) {
      graph.show(task);
      timeline.point(task);
    } else {
      graph.showMissing();
    }
  };
  const timeline = new Timeline(run, choose);
  const graph = new Neighbourhood(run, choose);
  d3.select('#zoom-in').on('click', () => timeline.zoomBy(3));
  d3.select('#zoom-out').on('click', () => timeline.zoomBy(1 / 3));
  d3.select('#zoom-all').on('click', () => timeline.showAll());
  d3.select('#wanted-task').on('input', () => choose(findTask(run, d3.event.target.value.trim())));
  drawCurve(run);
  choose(firstChoice(run)?.id);
}

start();
