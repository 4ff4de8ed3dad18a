// The run as page_data.cpp wrote it, and what every view needs. Times are in nanoseconds.
'use strict';

const transferKind = -1;
const colourCount = 10;

/** A bar is one stretch of work, or `count` short ones, of which it names the longest. */
function readBars(numbers) {
  const bars = [];
  let end = 0;
  for (let at = 0; at < numbers.length; at += 7) {
    const [gap, length, kind, task, count, busyPercent, isCritical] = numbers.slice(at, at + 7);
    const start = end + gap;
    end = start + length;
    bars.push({start, end, kind, task, count, busyPercent, isCritical});
  }
  return bars;
}

/** Of a long run only some tasks are here, so the counts may be more than the lists. */
function readTasks(rows) {
  const tasks = new Map();
  for (const row of rows) {
    const [id, kind, label, start, end, work, parent, isCritical, ...links] = row;
    const [predecessorCount, successorCount, predecessors] = links;
    const task = {id, kind, label, start, end, work, isCritical, predecessorCount, successorCount};
    task.isJoin = label === null;
    task.parent = tasks.get(parent);
    task.predecessors = predecessors.map((other) => tasks.get(other)).filter(Boolean);
    task.successors = [];
    task.children = [];
    task.predecessors.forEach((other) => other.successors.push(task));
    task.parent?.children.push(task);
    tasks.set(id, task);
  }
  return tasks;
}

function readRun() {
  const run = JSON.parse(document.getElementById('data').textContent);
  run.lanes.forEach((lane) => lane.bars = readBars(lane.bars));
  run.tasks = readTasks(run.tasks);
  return run;
}

function kindName(run, kind) {
  return kind === transferKind ? 'transfer' : run.kinds[kind] ?? 'other work';
}

function taskName(run, task) {
  return task.isJoin ? 'join' : task.label || kindName(run, task.kind);
}

function kindClass(kind) {
  return `kind-${kind < 0 ? colourCount - 1 : Math.min(kind, colourCount - 1)}`;
}

/** The unit that suits a time, and its length. */
function unitFor(time) {
  const units = [['s', 1e9], ['ms', 1e6], ['µs', 1e3]];
  return units.find(([, length]) => time >= length) ?? ['ns', 1];
}

function timeText(time) {
  const [unit, length] = unitFor(time);
  return `${Number((time / length).toPrecision(3))} ${unit}`;
}
