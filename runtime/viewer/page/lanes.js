// Puts each box in a lane, by hop, and bundles what a lane has no room for.

const [FEWEST_IN_LANE, MOST_IN_LANE, MOST_IN_MAP_LANE, ROOM_FOR_BOXES, BUNDLE_STEP] = [
  4, 8, 24, 48, 16,
];

/** From each box that `starts` lead to, to the longest way there. Cycles are cut where they close. */
function depths(starts, following) {
  const [finished, seen] = [[], new Set()];
  const path = [[null, starts.values()]];
  while (path.length) {
    const [box, waiting] = path.at(-1);
    const { value, done } = waiting.next();
    if (done) {
      path.pop();
      if (box) finished.push(box);
    } else if (!seen.has(value)) {
      seen.add(value);
      path.push([value, following(value).values()]);
    }
  }
  const order = new Map(finished.reverse().map((box, place) => [box, place]));
  const found = new Map(finished.map((box) => [box, 0]));
  for (const box of finished) {
    for (const next of following(box)) {
      if (order.get(next) > order.get(box))
        found.set(next, Math.max(found.get(next), found.get(box) + 1));
    }
  }
  return found;
}

function assignLanes(scene) {
  const boxes = [...scene.boxes.values()];
  for (const box of boxes) Object.assign(box, { before: new Set(), after: new Set() });
  for (const { from, to } of scene.wires) {
    if (from.box === to.box) continue;
    from.box.after.add(to.box);
    to.box.before.add(from.box);
  }
  if (!scene.anchor) return assignMapLanes(boxes);
  for (const [side, toward, sign] of [
    ["up", "before", -1],
    ["down", "after", 1],
  ]) {
    const own = boxes.filter((box) => box.side === side);
    const following = (box) =>
      [...box[toward], ...(box === scene.anchor ? own : [])].filter((next) => next.side === side);
    for (const [box, depth] of depths([scene.anchor], following)) box.lane = depth && sign * depth;
  }
}

function assignMapLanes(boxes) {
  // Folders often feed each other. The one whose tables lie deeper then stands later.
  const isLater = (box, next) =>
    box.level < next.level || (box.level === next.level && box.node.name < next.node.name);
  const following = (box) =>
    box.level === undefined
      ? [...box.after]
      : [...box.after, ...box.before].filter((next) => isLater(box, next));
  const found = depths(
    [...boxes].sort((one, other) => one.before.size - other.before.size),
    following,
  );
  for (const [box, depth] of found) box.lane = depth;
  // What mostly feeds others stands right before its first reader.
  for (const box of [...found.keys()].reverse()) {
    const later = [...box.after].map((next) => next.lane).filter((lane) => lane > box.lane);
    const isInCycle =
      later.length < box.after.size || [...box.before].some((each) => each.lane > box.lane);
    if (later.length >= box.before.size && later.length && !isInCycle)
      box.lane = Math.min(...later) - 1;
  }
}

/** `opened` counts how often each lane's bundle has been asked for more. */
function bundleLanes(scene, opened) {
  const lanes = grouped(scene.boxes.values(), (box) => box.lane);
  const share = Math.floor(ROOM_FOR_BOXES / lanes.size);
  const room = scene.anchor
    ? Math.min(MOST_IN_LANE, Math.max(FEWEST_IN_LANE, share))
    : MOST_IN_MAP_LANE;
  const kept = new Set();
  for (const lane of [...lanes.keys()].sort((one, other) => Math.abs(one) - Math.abs(other))) {
    const boxes = lanes.get(lane);
    // Beside a value's long path, the conditions get little room.
    const wanted =
      scene.valued && !scene.isWhole
        ? boxes.filter((box) => box.isValue || isDashboard(box.node)).length + 2
        : room;
    const limit = Math.min(room, wanted) + BUNDLE_STEP * (opened.get(lane) ?? 0);
    if (boxes.length > limit + 2) {
      const merits = new Map(boxes.map((box) => [box, merit(box, kept)]));
      boxes.sort(
        (one, other) => merits.get(other) - merits.get(one) || byName(one.node, other.node),
      );
      addBundle(scene, boxes.splice(limit), lane);
    }
    boxes.forEach((box) => kept.add(box));
  }
  for (const wire of scene.wires) {
    for (const end of ["from", "to"]) {
      const { bundle } = wire[end].box;
      if (bundle) wire[end] = { box: bundle, node: bundle.node };
    }
  }
  scene.wires = scene.wires.filter(
    ({ from, to }) => from.box !== to.box || from.node.kind !== "bundle",
  );
}

/** Boxes that continue a drawn path come first, then dashboards, then the value's own path. */
function merit(box, kept) {
  const neighbours = [...box.before, ...box.after];
  const drawn = neighbours.filter((other) => kept.has(other));
  const isNext = drawn.some((other) => Math.abs(other.lane - box.lane) === 1);
  const marks = [isDashboard(box.node), drawn.length > 0, box.isValue, isNext];
  return (
    marks.reduce((total, mark) => total * 2 + mark, 0) * 1e4 + Math.min(neighbours.length, 9999)
  );
}

function addBundle(scene, boxes, lane) {
  const members = boxes.map((box) => box.node);
  const roles = distinct(members.map((member) => member.role));
  const name = counted(members.length, `more ${roles.length === 1 ? nounOf(members[0]) : "table"}`);
  const node = { kind: "bundle", role: "bundle", name, members, columns: [] };
  node.owner = node;
  const bundle = Object.assign(scene.include(node, boxes[0].side).box, { lane });
  for (const box of boxes) {
    box.bundle = bundle;
    scene.boxes.delete(box.node);
  }
}
