// Walks the links that the rules derived, to the nodes that `trace` and `impact` give.

/** Whether `link` is followed while only the `kinds` are switched on. */
function isOn(link, kinds) {
  if (link.flags & ALL_KINDS) return Boolean(link.flags & kinds);
  // Nothing says how a dashboard or a task uses its input, so no switch hides it.
  const isOpaque = isColumn(link.source) ? !(link.flags & UNNEST) : isTask(link.source);
  return isOpaque || isTask(link.target) || Boolean(kinds & ROW_KINDS);
}

const carriesValue = (link) => Boolean(link.flags & VALUE_KINDS);

/** The nodes on one `side` of `starts`, nearest first, and the links on the way. */
function walk(starts, side, follows) {
  const [nodes, links, paths] = [new Set(), new Set(), new Map()];
  const pending = [];
  const arrive = (node, path) => {
    const seen = getOrAdd(paths, node, () => []);
    if (seen.includes(path)) return;
    seen.push(path);
    pending.push([node, path]);
  };
  const take = (link, node, path) => {
    if (!follows(link)) return;
    links.add(link);
    nodes.add(node);
    arrive(node, path);
  };
  for (const start of starts) {
    arrive(start, "");
    if (side === "up") for (const link of start.inward) arrive(start, link.lands);
  }
  // A value may fill one field of a column, and then goes on only where that field is read.
  for (const [node, path] of pending) {
    if (side === "up") {
      for (const link of node.inward) if (link.lands === path) take(link, link.source, link.at);
      continue;
    }
    for (const link of node.outward) if (link.at === path) take(link, link.target, link.lands);
    for (const link of isColumn(node) ? node.owner.outward : []) {
      if (isTask(link.target)) take({ ...link, source: node }, link.target, "");
    }
  }
  return { nodes, links };
}

/** Both sides of a column: by value alone, and also through rows. */
function reachOfColumn(column, kinds) {
  const any = (link) => isOn(link, kinds);
  const value = (link) => carriesValue(link) && any(link);
  return {
    up: walk([column, column.owner], "up", any),
    down: walk([column], "down", any),
    valueUp: walk([column], "up", value),
    valueDown: walk([column], "down", value),
  };
}

/** Both sides of a relation or a task, with no column on the way. */
function reachOfTable(node) {
  const between = (link) => !isColumn(link.source);
  const up = walk([node], "up", between);
  const down = walk([node], "down", between);
  if (!isTask(node)) return { up, down };
  const add = (side, source, target, isOrder) => {
    side.nodes.add(source === node ? target : source);
    side.links.add({ source, target, flags: 0, isOrder });
  };
  const built = note(node, "runs");
  const read = note(node, "reads").filter((relation) => !built.includes(relation));
  const sides = { up: walk(read, "up", between), down: walk(built, "down", between) };
  for (const [name, side] of Object.entries({ up, down })) {
    sides[name].nodes.forEach((each) => side.nodes.add(each));
    sides[name].links.forEach((each) => side.links.add(each));
  }
  for (const relation of read) add(up, relation, node);
  for (const relation of built) add(down, node, relation);
  for (const task of note(node, "follows")) add(up, task, node, true);
  for (const task of note(node, "followedBy")) add(down, node, task, true);
  return { up, down };
}

const ownersOf = (nodes) => distinct([...nodes].map((node) => node.owner));

/** The gaps that could hide more on either side of `node`. */
function gapsAround(node, reach) {
  const on = (side) =>
    ownersOf([node, ...reach[side].nodes]).flatMap((owner) => note(owner, `${side}Gaps`));
  const anywhere = graph.gaps.filter((gap) => gap.hidesAnything);
  return { up: distinct([...on("up"), ...anywhere]), down: distinct([...on("down"), ...anywhere]) };
}
