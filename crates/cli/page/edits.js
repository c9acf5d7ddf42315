// The edits. Each returns new labels, and leaves the old as they were.

/** @param {Labels} labels */
function copyOf({ instances, owners, acts }) {
  return new Labels(
    instances.map((instance) => ({ ...instance })),
    [...owners],
    [...acts],
  );
}

/**
 * Puts `things` in the instance `holder`, or in none. A box does not go inside itself.
 * @param {Labels} labels
 * @param {Thing[]} things
 * @param {number} holder
 */
function moved(labels, things, holder) {
  const next = copyOf(labels);
  for (const { kind, index } of things) {
    if (kind === "event") next.owners[index] = holder;
    else if (!next.lineage(holder).includes(index)) next.instances[index].parent = holder;
  }
  return next;
}

/**
 * Puts `things` in a new instance of `task`, which is the last. Events that leave a task of events become its sibling.
 * @param {Labels} labels
 * @param {Thing[]} things
 * @param {string} task
 */
function boxed(labels, things, task) {
  const boxes = new Set(things.filter(({ kind }) => kind === "box").map(({ index }) => index));
  const outermost = things.filter((thing) => !labels.lineage(labels.holder(thing)).some((index) => boxes.has(index)));
  const parents = new Set(labels.instances.map((instance) => instance.parent));
  const around = outermost.map((thing) => labels.lineage(labels.holder(thing)).filter((index) => parents.has(index)));
  const parent = around[0].find((index) => around.every((lineage) => lineage.includes(index))) ?? NOBODY;
  const next = copyOf(labels);
  next.instances.push({ task, number: freeNumber(labels), arguments: [], parent });
  return moved(next, outermost, next.instances.length - 1);
}

/** @param {Labels} labels */
function freeNumber(labels) {
  return String(labels.instances.reduce((most, { number }) => Math.max(most, Number(number) || 0), 0) + 1);
}

/**
 * Makes the events among `things` noise, and takes the boxes away: their sub-tasks go up a level.
 * @param {Labels} labels
 * @param {Thing[]} things
 */
function unboxed(labels, things) {
  const next = moved(
    labels,
    things.filter(({ kind }) => kind === "event"),
    NOBODY,
  );
  for (const { index } of things.filter(({ kind }) => kind === "box")) {
    next.owners = next.owners.map((owner) => (owner === index ? NOBODY : owner));
    next.instances
      .filter(({ parent }) => parent === index)
      .forEach((child) => (child.parent = next.instances[index].parent));
  }
  return next;
}

/**
 * Each event's `task` cell. Two instances that would have one path are given different numbers first.
 * @param {Labels} labels
 */
function taskCells(labels) {
  const next = copyOf(labels);
  const taken = new Set();
  for (const instance of next.instances) {
    const key = () => `${instance.parent}/${instance.task.normalize("NFKC").toLowerCase()}#${instance.number}`;
    if (taken.has(key())) instance.number = freeNumber(next);
    taken.add(key());
  }
  const paths = next.instances.map((_, index) => next.path(index));
  return next.owners.map((owner) => (owner === UNKNOWN ? "?" : (paths[owner] ?? "")));
}

/**
 * What is wrong with `name` for a task, if anything.
 * @param {string} name
 */
function objectionTo(name) {
  if (!name) return "A task needs a name.";
  if (/[/#]/.test(name)) return "In a log, / and # part a path, so a name cannot have them.";
  return ["other", "?"].includes(name.toLowerCase()) ? "OTHER and ? mark events that are in no task." : "";
}
