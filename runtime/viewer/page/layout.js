// Positions. A wire bends only between lanes, and crosses a lane on a track of its own, so it never
// passes behind a box. dagre orders and places the lanes' contents; it knows no ports, so a few
// sweeps then line those up.

const [BOX_GAP, TRACK_GAP, CHANNEL_GAP, NARROW_GAP, LANE_TITLE, MARGIN] = [22, 7, 14, 64, 46, 26];
const [ORDERING_SWEEPS, PLACING_SWEEPS] = [6, 24];

function layOut(scene, opened) {
  assignLanes(scene);
  bundleLanes(scene, opened.lanes);
  for (const box of scene.boxes.values()) measureBox(box, scene, opened.boxes.has(box.node));
  plugWires(scene);
  const { channels, segments } = layTracks(scene.wires);
  const items = [...scene.boxes.values(), ...channels];
  placeWithDagre(items, segments);
  scene.lanes = [...grouped(items, (item) => item.lane)]
    .sort(([one], [other]) => one - other)
    .map(([place, members]) => ({
      place,
      items: members.sort((one, other) => one.top - other.top),
    }));
  lineUp(scene.lanes, segments);
  spreadLanes(scene, items, segments);
  return scene;
}

/** Give each wire its `stops`, left to right. Wires that share an end and a look share a track. */
function layTracks(wires) {
  const [channelsOf, tracksOf, following] = [new Map(), new Map(), new Map()];
  const segments = [];
  for (const wire of wires) {
    wire.isBackward = wire.source.box.lane > wire.target.box.lane;
    const [left, right] = wire.isBackward ? [wire.target, wire.source] : [wire.source, wire.target];
    const shared = wire.side === "up" ? right : left;
    wire.stops = [left];
    for (let lane = left.box.lane + 1; lane < right.box.lane; lane++) {
      const channel = getOrAdd(
        getOrAdd(channelsOf, shared.box, () => new Map()),
        `${lane} ${wire.side}`,
        () => ({ lane, isChannel: true, tracks: [] }),
      );
      const look = `${lane} ${wire.side} ${wire.tone} ${wire.flags & ASSUMED} ${wire.isBackward}`;
      const make = () => channel.tracks[channel.tracks.push({ box: channel, order: shared.y }) - 1];
      wire.stops.push(
        getOrAdd(
          getOrAdd(tracksOf, shared, () => new Map()),
          look,
          make,
        ),
      );
    }
    wire.stops.push(right);
    for (let at = 1; at < wire.stops.length && left.box !== right.box; at++) {
      const [from, to] = [wire.stops[at - 1], wire.stops[at]];
      const known = getOrAdd(following, from, () => new Set());
      const weight =
        (wire.flags & VALUE_KINDS && !wire.isBundled ? 3 : 1) *
        (from.box.isChannel && to.box.isChannel ? 6 : 1);
      if (!known.has(to)) segments.push({ from, to, weight });
      known.add(to);
    }
  }
  const channels = [...channelsOf.values()].flatMap((byLane) => [...byLane.values()]);
  for (const channel of channels) {
    channel.tracks.sort((one, other) => one.order - other.order);
    channel.tracks.forEach((track, place) => (track.y = place * TRACK_GAP));
    channel.height = (channel.tracks.length - 1) * TRACK_GAP;
  }
  return { channels, segments };
}

function placeWithDagre(items, segments) {
  const layered = new dagre.graphlib.Graph();
  layered.setGraph({ rankdir: "LR", nodesep: BOX_GAP, edgesep: 0, ranker: "tight-tree" });
  items.forEach((item, place) => {
    item.key = `item${place}`;
    layered.setNode(item.key, { width: 1, height: item.height });
  });
  for (const { from, to, weight } of segments) {
    const known = layered.edge(from.box.key, to.box.key)?.weight ?? 0;
    layered.setEdge(from.box.key, to.box.key, { weight: known + weight });
  }
  dagre.layout(layered);
  for (const item of items) item.top = layered.node(item.key).y - item.height / 2;
}

const heightOf = (port) => port.box.top + port.y;

function lineUp(lanes, segments) {
  const items = lanes.flatMap((lane) => lane.items);
  for (const item of items) item.pulls = [];
  for (const { from, to, weight } of segments) {
    from.box.pulls.push({ own: from, other: to, weight, side: 1 });
    to.box.pulls.push({ own: to, other: from, weight, side: -1 });
  }
  const gaps = [...grouped(segments, (segment) => segment.from.box.lane).values()];
  const snapshot = () => ({
    crossings: crossings(gaps),
    orders: lanes.map((lane) => [...lane.items]),
  });
  lanes.forEach((lane) => settle(lane.items, 0));
  let best = snapshot();
  for (let sweep = 0; sweep < ORDERING_SWEEPS && best.crossings; sweep++) {
    const side = sweep % 2 ? -1 : 1;
    for (const lane of side < 0 ? lanes : [...lanes].reverse()) settle(lane.items, side, true);
    const now = snapshot();
    if (now.crossings < best.crossings) best = now;
  }
  lanes.forEach((lane, place) => (lane.items = best.orders[place]));
  gather(items);
  for (let sweep = 0; sweep < PLACING_SWEEPS; sweep++) {
    for (const lane of sweep % 2 ? lanes : [...lanes].reverse())
      settle(lane.items, 0, false, sweep > 8);
  }
}

/** Parts that no wire joins start at one height, so that none floats far from the rest. */
function gather(items) {
  const seen = new Set();
  for (const first of items) {
    if (seen.has(first)) continue;
    const part = new Set([first]);
    for (const item of part) for (const pull of item.pulls) part.add(pull.other.box);
    const middle = [...part].reduce((sum, item) => sum + item.top + item.height / 2, 0) / part.size;
    for (const item of part) seen.add(item) && (item.top -= middle);
  }
}

function crossings(gaps) {
  let total = 0;
  for (const segments of gaps) {
    const ends = segments.map(({ from, to }) => [heightOf(from), heightOf(to)]);
    for (let one = 0; one < ends.length; one++) {
      for (let other = 0; other < one; other++) {
        total += (ends[one][0] - ends[other][0]) * (ends[one][1] - ends[other][1]) < 0;
      }
    }
  }
  return total;
}

/**
 * Move a lane's items as near to what pulls them from `side` (0 is both) as they can get without
 * overlapping. `snaps` lets a wire that is nearly straight pull harder, so that it becomes so.
 */
function settle(items, side, mayReorder = false, snaps = false) {
  for (const item of items) {
    let [weight, sum] = [0.01, 0.01 * item.top];
    for (const pull of item.pulls) {
      if (side && pull.side !== side) continue;
      const wish = heightOf(pull.other) - pull.own.y;
      const strength = pull.weight / (snaps ? 0.05 + Math.abs(wish - item.top) / 20 : 1);
      weight += strength;
      sum += strength * wish;
    }
    Object.assign(item, { wish: sum / weight, weight });
  }
  if (mayReorder)
    items.sort((one, other) => one.wish + one.height / 2 - other.wish - other.height / 2);
  // Neighbours that would overlap move as one block, to the mean of their wishes.
  const blocks = [];
  let offset = 0;
  items.forEach((item, place) => {
    const above = items[place - 1];
    if (above) offset += above.height + (above.isChannel || item.isChannel ? CHANNEL_GAP : BOX_GAP);
    item.offset = offset;
    let block = { items: [item], weight: item.weight, at: item.wish - offset };
    while (blocks.length && blocks.at(-1).at > block.at) {
      const last = blocks.pop();
      const weight = last.weight + block.weight;
      const at = (last.at * last.weight + block.at * block.weight) / weight;
      block = { items: [...last.items, ...block.items], weight, at };
    }
    blocks.push(block);
  });
  for (const block of blocks) for (const item of block.items) item.top = block.at + item.offset;
}

function spreadLanes(scene, items, segments) {
  const highest = -greatest(
    items.map((item) => -item.top),
    -Infinity,
  );
  for (const item of items)
    item.top = Math.round(item.top - highest) + (scene.anchor ? LANE_TITLE : 0) + MARGIN;
  const gaps = grouped(segments, (segment) => segment.from.box.lane);
  const marked = grouped(scene.wires, (wire) => badgedStops(wire)[0].box.lane);
  let left = MARGIN + 14;
  for (const lane of scene.lanes) {
    Object.assign(lane, {
      left,
      width: greatest(
        lane.items.map((item) => item.width ?? 0),
        40,
      ),
    });
    for (const item of lane.items) Object.assign(item, { left, width: lane.width });
    const rises = (gaps.get(lane.place) ?? []).map(({ from, to }) =>
      Math.abs(heightOf(from) - heightOf(to)),
    );
    const badges = (marked.get(lane.place) ?? [])
      .map((wire) => badgesOf(wire).length)
      .filter(Boolean);
    const forBadges = greatest(badges, 0) * 14 + Math.min(70, badges.length * 4);
    left +=
      lane.width +
      Math.round(NARROW_GAP + Math.max(forBadges, Math.min(110, greatest(rises, 0) / 7)));
  }
  const last = scene.lanes.at(-1);
  const loops = (marked.get(last.place) ?? []).map((wire) => 10 + badgesOf(wire).length * BADGE);
  scene.width = last.left + last.width + MARGIN + greatest(loops, 14);
  scene.height =
    greatest(
      items.map((item) => item.top + item.height),
      0,
    ) + MARGIN;
}

/** The two stops between which a wire shares its way with no other. */
const badgedStops = (wire) => (wire.side === "up" ? wire.stops.slice(0, 2) : wire.stops.slice(-2));

/** A wire with no badge is a plain copy. */
function badgesOf(wire) {
  if (wire.isBundled) return [];
  const kinds = wire.kinds.join() === "copy" ? [] : wire.kinds;
  return wire.verified ? [...kinds, "verified"] : kinds;
}
