// A laid-out scene as SVG.

const BADGE = 17;
// Each fits a square of 10 around the origin.
const GLYPHS = {
  copy: "M-3.2-1.7h6.4M-3.2 1.7h6.4",
  modify: "M3.2-4C1-4.8.5-3.4.3-2L-.3 2C-.5 3.4-1 4.8-3.2 4M-2.4-.9h5",
  filter: "M-4-3.2h8L1 .4v3.2l-2 .8V.4z",
  join: "M-4-3v6l8-6v6z",
  group: "M3-2.6V-4h-6L.4 0-3 4h6V2.6",
  verified: "M-3.4.2l2.4 2.5 4.4-5.2",
};
// Each fits a square of 14.
const ICONS = {
  source:
    "M1.5 3.2c0-2.6 11-2.6 11 0s-11 2.6-11 0v7.6c0 2.6 11 2.6 11 0V3.2M1.5 7c0 2.6 11 2.6 11 0",
  model: "M1.5 2h11v10h-11zM1.5 5.5h11M5.5 5.5V12",
  dashboard: "M1.5 1.5v11h11M4.8 9.8V7M8 9.8V3M11.2 9.8V5.5",
  bi: "M6 2.6A5 5 0 1 0 11.4 8H6zM8.4 1.2a4.4 4.4 0 0 1 4.4 4.4H8.4z",
  loader: "M7 1.5v7.2M4 6l3 3 3-3M1.5 9v3.5h11V9",
  task: "M7 1.2a5.8 5.8 0 1 0 .01 0M5.8 4.7v4.6L9.4 7z",
  folder: "M1.2 2.5h4.2l1.4 1.7h6v7.5H1.2z",
  bundle: "M7 1.5l6 3-6 3-6-3zM1 7.3l6 3 6-3M1 10l6 3 6-3",
  column: "M4.5 1.5h5v11h-5zM4.5 5h5",
  term: "M1.5 1.5h5.3l5.7 5.7-5.3 5.3-5.7-5.7zM4.5 4.5h.01",
};

const moved = (x, y) => `translate(${+x.toFixed(1)} ${+y.toFixed(1)})`;
const iconAt = (role, x, y, shape = role) =>
  svg("path", { class: `icon ${role}`, d: ICONS[shape], transform: moved(x, y) });
const icon = (role) =>
  svg(
    "svg",
    { class: "inline-icon", viewBox: "0 0 14 14", "aria-hidden": true },
    iconAt(role, 0, 0),
  );

function badge(name, x, y) {
  const shape = svg("circle", { r: BADGE / 2 - 0.5 });
  return svg(
    "g",
    { class: `badge ${name}`, transform: moved(x, y) },
    shape,
    svg("path", { d: GLYPHS[name] }),
  );
}

function textLines(lines, kind, x, top, step = LINE) {
  return lines.map((line, place) => svg("text", { class: kind, x, y: top + place * step }, line));
}

/** `open` is called with a box whose columns, or whose bundled boxes, are asked for. */
function drawScene(scene, open) {
  const taken = new Map();
  // Values lie on top of conditions.
  const wires = [...scene.wires].sort((one, other) => layerOf(one) - layerOf(other));
  const badges = [...wires].reverse().map((wire) => drawBadges(wire, taken));
  const lanes = scene.anchor && scene.lanes.length > 1 ? scene.lanes : [];
  return svg(
    "g",
    { class: "picture", "font-family": FAMILY },
    lanes.map((lane) => drawLane(lane, scene)),
    wires.map(drawWire),
    [...scene.boxes.values()].map((box) => drawBox(box, scene, open)),
    badges,
    svg("g", { class: "lane-titles" }, lanes.map(drawLaneTitle)),
  );
}

const layerOf = (wire) => (wire.isBundled ? 0 : wire.flags & VALUE_KINDS ? 2 : 1);

function drawLane({ place, left, width }, scene) {
  return svg(
    "g",
    { class: place ? "lane" : "lane own" },
    svg("rect", {
      x: left - 14,
      y: MARGIN - 8,
      width: width + 28,
      height: scene.height - 2 * MARGIN + 24,
      rx: 14,
    }),
  );
}

function drawLaneTitle({ place, left, width }) {
  const title = place
    ? `${counted(Math.abs(place), "hop")} ${place < 0 ? "upstream" : "downstream"}`
    : "selected";
  return svg(
    "g",
    { class: place ? "lane-title" : "lane-title own" },
    svg("rect", { x: left - 14, y: MARGIN - 8, width: width + 28, height: 32, rx: 14 }),
    svg("text", { x: left + width / 2, y: MARGIN + 13 }, title),
  );
}

function pressable(label, press) {
  const keydown = (event) =>
    ["Enter", " "].includes(event.key) && (event.preventDefault(), press());
  return { role: "button", tabindex: 0, "aria-label": label, click: press, keydown };
}

function drawBox(box, scene, open) {
  const { node, width, height, headHeight } = box;
  const round = 9;
  const bottom = box.rows.length
    ? `V${headHeight}H0`
    : `V${headHeight - round}q0 ${round} ${-round} ${round}H${round}q${-round} 0 ${-round} ${-round}`;
  const head = [
    svg("path", {
      class: "head",
      d: `M0 ${round}q0 ${-round} ${round} ${-round}H${width - round}q${round} 0 ${round} ${round}${bottom}z`,
    }),
    iconAt(node.role, PADDING - 1, 9, node.kind === "folder" ? "folder" : node.role),
    textLines(box.title, "title", PADDING + ICON_ROOM - 1, 20.5),
    textLines(box.caption, "caption", PADDING + ICON_ROOM - 1, 19.5 + box.title.length * LINE, 14),
  ];
  box.head.element =
    node.kind === "bundle"
      ? svg(
          "g",
          pressable(node.name, () => open(box)),
          head,
        )
      : svg(
          "a",
          { href: addressOf(node), "aria-label": node.name },
          svg("title", {}, node.id ?? node.name),
          head,
        );
  const classes = [
    "box",
    node.role,
    box === scene.anchor && "anchor",
    node.lineage && `lineage-${node.lineage}`,
  ];
  return svg(
    "g",
    {
      class: classes.filter(Boolean).join(" "),
      transform: moved(box.left, box.top),
      "data-id": node.id,
    },
    svg("rect", { class: "shadow", y: 2, width, height, rx: round }),
    svg("rect", { class: "card", width, height, rx: round }),
    box.head.element,
    box.rows.map((row) => (row.element = drawRow(row, scene, open))),
    svg("rect", { class: "outline", width, height, rx: round }),
  );
}

function drawRow(row, scene, open) {
  const { box, node, type, top, height } = row;
  const parts = [
    svg("rect", { x: 4, y: top, width: box.width - 8, height, rx: 6 }),
    type === "task" && iconAt(node.role, PADDING - 1, top + 2.5),
    textLines(
      row.lines,
      null,
      PADDING + row.indent - (row.indent && 1),
      top + (type === "column" ? 16.4 : 13.4),
    ),
  ];
  const state =
    node === scene.selected
      ? "selected"
      : row.isIdle
        ? "idle"
        : scene.valued?.has(node)
          ? "valued"
          : "";
  const classes = `row ${type}-row ${state}`;
  if (node)
    return svg(
      "a",
      { class: classes, href: addressOf(node), "aria-label": fullName(node), "data-id": node.id },
      parts,
    );
  return svg(
    "g",
    {
      class: classes,
      ...(type === "toggle" && pressable(`${row.text} of ${box.node.name}`, () => open(box))),
    },
    parts,
  );
}

/** The four points of the curve from one stop to the next. */
function curveBetween(from, to) {
  const [top, bottom] = [heightOf(from), heightOf(to)];
  if (from.box === to.box) {
    const [x, bulge] = [
      from.box.left + from.box.width,
      Math.min(50, 38 + Math.abs(top - bottom) / 8),
    ];
    const spread = top === bottom ? 16 : 0;
    return [
      [x, top - spread / 3],
      [x + bulge, top - spread],
      [x + bulge, bottom],
      [x + 6, bottom],
    ];
  }
  // The stubs keep a curve out of the lanes' bands, and let an arrow arrive level.
  const [left, right] = [from.box.left + from.box.width + 7, to.box.left - 9];
  return [
    [left, top],
    [(left + right) / 2, top],
    [(left + right) / 2, bottom],
    [right, bottom],
  ];
}

function drawWire(wire) {
  const { source, target, stops, isBackward } = wire;
  const isLoop = source.box === target.box;
  const side = (port, isRight) => [port.box.left + (isRight ? port.box.width : 0), heightOf(port)];
  const [tail, tip] = [side(source, !isBackward), side(target, isBackward || isLoop)];
  const way = isBackward || isLoop ? -1 : 1;
  const neck = [tip[0] - 6 * way, tip[1]];
  const curves = stops.slice(1).map((stop, at) => curveBetween(stops[at], stop));
  const [first, last] = isBackward ? [neck, tail] : [isLoop ? curves[0][0] : tail, neck];
  const d = `M${first}${curves.map(([start, ...rest]) => `L${start}C${rest.join(" ")}`).join("")}L${last}`;
  wire.element = svg(
    "g",
    {
      class: `wire ${wire.tone}${wire.flags & ASSUMED && !wire.isBundled ? " assumed" : ""}`,
      "data-source": wire.from.node.id,
      "data-target": wire.to.node.id,
      "data-kinds": wire.kinds.join(" "),
    },
    svg("title", {}, describeWire(wire)),
    svg("path", { class: "line", d }),
    svg("path", { class: "arrow", d: `M${tip}l${-7.5 * way} -3.8v7.6z` }),
  );
  return wire.element;
}

function describeWire(wire) {
  const plain = wire.isOrder
    ? "runs before"
    : isColumn(wire.from.node) && !(wire.flags & UNNEST)
      ? "may be used"
      : "rows";
  const words = [...wire.kinds, wire.flags & UNNEST && "unnest"].filter(Boolean);
  const remarks = [
    wire.flags & ASSUMED && "assumed",
    wire.verified && `verified on ${wire.verified} data`,
  ];
  const others =
    wire.count > 1 && wire.flags ? ` (and ${counted(wire.count - 1, "other edge")})` : "";
  const said = [words.join(", ") || plain, ...remarks].filter(Boolean).join("; ");
  return `${fullName(wire.from.node)} → ${fullName(wire.to.node)}${others}: ${said}`;
}

/** Put a wire's badges on its curve, as near the middle as those already `taken` allow. */
function drawBadges(wire, taken) {
  const names = badgesOf(wire);
  if (!names.length) return null;
  const [from, to] = badgedStops(wire);
  const points = curveBetween(from, to);
  const half = (names.length * BADGE) / 2;
  const nearby = getOrAdd(taken, from.box.lane, () => []);
  const spots = [0.5, 0.38, 0.62, 0.28, 0.72, 0.2, 0.8, 0.13, 0.87, 0.07, 0.93].map((t) => {
    const shares = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
    const [x, y] = [0, 1].map((axis) =>
      points.reduce((sum, point, at) => sum + shares[at] * point[axis], 0),
    );
    return { x, y, half };
  });
  const overlap = (spot) =>
    nearby.reduce(
      (sum, other) =>
        sum +
        Math.max(0, spot.half + other.half + 2 - Math.abs(spot.x - other.x)) *
          Math.max(0, BADGE + 1 - Math.abs(spot.y - other.y)),
      0,
    );
  const inside = spots.filter(({ x }) => x - half >= points[0][0] - 4 && x + half <= points[3][0]);
  const free =
    inside.find((each) => !overlap(each)) ??
    inside.sort((one, other) => overlap(one) - overlap(other))[0];
  const spot = free ?? { ...spots[0], x: Math.max(spots[0].x, points[0][0] + half + 8) };
  nearby.push(spot);
  wire.badges = svg(
    "g",
    { class: "badges" },
    svg("title", {}, describeWire(wire)),
    names.map((name, place) => badge(name, spot.x - half + (place + 0.5) * BADGE, spot.y)),
  );
  return wire.badges;
}

/** A short piece of wire, as the legend shows it. */
function drawSample(tone, mark) {
  return [
    svg("g", { class: `sample ${tone}` }, svg("path", { class: "line", d: "M0 9h34" })),
    mark && badge(mark, 17, 9),
  ];
}

/** What the legend explains besides the kinds: [label, tone, badge, meaning]. */
function marksIn(scene) {
  const has = (test) => scene.wires.some((wire) => !wire.isBundled && test(wire));
  return [
    has((wire) => wire.tone === "rows") && [
      scene.valued ? "rows" : "feeds",
      "rows",
      null,
      "Its rows go into the other",
    ],
    has((wire) => wire.isOrder) && ["runs before", "order", null, "The order of two tasks"],
    has((wire) => wire.flags & ASSUMED) && [
      "assumed",
      "copy assumed",
      null,
      "It rests on a guess about unknown columns",
    ],
    has((wire) => wire.verified) && [
      "verified",
      "copy",
      "verified",
      "konstruct verify saw it in data",
    ],
  ].filter(Boolean);
}
