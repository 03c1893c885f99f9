// What each box says and how large it is, and the port at which each wire ends.

const FAMILY = 'Inter, "Segoe UI", system-ui, -apple-system, Helvetica, Arial, sans-serif';
const FONTS = {
  title: `600 13.5px ${FAMILY}`,
  row: `600 12.5px ${FAMILY}`,
  small: `500 11px ${FAMILY}`,
};
const [PADDING, LINE, ROW_MARGIN, ICON_ROOM, WRAP_AT, NARROWEST] = [12, 16, 4, 21, 172, 132];
const [MOST_ROWS, MOST_TASKS] = [12, 2];

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
  if (ruler.wanted !== font) ruler.font = ruler.wanted = font;
  return ruler.measureText(text).width;
}

/** Lines that hold all of `text`, broken between its words where it has any. */
function wrapped(text, font, width) {
  const lines = [""];
  const words = text.split(/(?<=[._/ :-])(?![._/ ])/);
  for (const word of words.flatMap((each) =>
    textWidth(each, font) > width * 1.5 ? [...each] : [each],
  )) {
    if (lines.at(-1) && textWidth(lines.at(-1) + word, font) > width) lines.push(word);
    else lines[lines.length - 1] += word;
  }
  return lines;
}

function originOf(node) {
  const [loader, system] = [property(node, "loader"), property(node, "system")];
  return loader ? `loaded by ${loader}` : system && `in ${system}`;
}

function captionOf(box) {
  const { node } = box;
  if (node.kind === "bundle")
    return node.members.length > BUNDLE_STEP ? `show ${BUNDLE_STEP} of them` : "show them";
  if (node.kind === "folder") return rolesInWords(node.members);
  if (isTask(node))
    return node.role === "loader" || node.operator === "asset"
      ? kindOf(node)
      : `${kindOf(node)} · ${node.operator}`;
  if (originOf(node)) return `${kindOf(node)} · ${originOf(node)}`;
  const doubt = { partial: "partly traced", none: "not traced" }[node.lineage];
  return [kindOf(node), doubt].filter(Boolean).join(" · ");
}

/** The rows under a box's title. `isOpen` asks for all of its columns. */
function rowsOf(box, scene, isOpen) {
  const all = box.node.columns;
  const weight = (column) => (column === scene.selected ? 2 : scene.valued?.has(column) ? 1 : 0);
  const wanted = all.filter((column) => box.columns.has(column));
  const first = new Set(
    [...wanted].sort((one, other) => weight(other) - weight(one)).slice(0, MOST_ROWS),
  );
  const rows = all
    .filter((column) => isOpen || first.has(column))
    .map((column) => ({
      type: "column",
      node: column,
      text: column.name,
      isIdle: !box.columns.has(column),
    }));
  if (box.rowsChange) rows.push({ type: "remark", text: "all its rows can change" });
  if (all.length > first.size) {
    const rest = counted(all.length - first.size, first.size ? "more column" : "column");
    const onPath = wanted.length > first.size ? `, ${wanted.length - first.size} on the path` : "";
    rows.push({
      type: "toggle",
      text: isOpen ? "fewer columns" : `+ ${rest}${scene.valued ? onPath : ""}`,
    });
  }
  const notes = scene.valued
    ? []
    : note(box.node, "runBy").filter((task) => !scene.boxes.has(task));
  rows.push(
    ...notes.slice(0, MOST_TASKS).map((task) => ({ type: "task", node: task, text: task.name })),
  );
  if (notes.length > MOST_TASKS)
    rows.push({ type: "remark", text: `and ${counted(notes.length - MOST_TASKS, "more task")}` });
  return rows;
}

function measureBox(box, scene, isOpen) {
  box.title = wrapped(box.node.name, FONTS.title, WRAP_AT);
  box.caption = wrapped(captionOf(box), FONTS.small, WRAP_AT);
  box.headHeight = 15 + box.title.length * LINE + box.caption.length * 14;
  box.head = { box, y: box.headHeight / 2 };
  box.rows = scene.isBrief ? [] : rowsOf(box, scene, isOpen);
  const widths = [
    ...box.title.map((line) => ICON_ROOM + textWidth(line, FONTS.title)),
    ...box.caption.map((line) => ICON_ROOM + textWidth(line, FONTS.small)),
  ];
  let top = box.headHeight + ROW_MARGIN;
  for (const row of box.rows) {
    const [font, indent] = [
      row.type === "column" ? FONTS.row : FONTS.small,
      row.type === "task" ? ICON_ROOM : 0,
    ];
    row.lines = wrapped(row.text, font, WRAP_AT + ICON_ROOM - indent + 16);
    row.height = row.lines.length * LINE + (row.type === "column" ? 8 : 3);
    Object.assign(row, { box, top, indent, y: top + row.height / 2 });
    top += row.height;
    widths.push(...row.lines.map((line) => indent + textWidth(line, font)));
  }
  box.height = box.rows.length ? top + ROW_MARGIN : box.headHeight;
  // The slack is for a saved picture that is shown in another font.
  box.width = Math.ceil(Math.max(NARROWEST, greatest(widths, 0) * 1.03 + 2 * PADDING));
}

/** Give each wire its ports. Those that then share both become one. */
function plugWires(scene) {
  const portOf = ({ box, node }) =>
    (isColumn(node) &&
      (box.rows.find((row) => row.node === node) ??
        box.rows.find((row) => row.type === "toggle"))) ||
    box.head;
  const merged = new Map();
  for (const wire of scene.wires) {
    const ends = [wire.from, wire.to];
    // One wire stands for all that a box has to do with a far bundle.
    const isFar =
      Math.abs(wire.from.box.lane - wire.to.box.lane) > 1 &&
      ends.some(({ node }) => node.kind === "bundle");
    const [source, target] = ends.map((end) =>
      isFar && end.box !== scene.anchor ? end.box.head : portOf(end),
    );
    const make = () => ({ ...wire, source, target, count: 0 });
    const same = getOrAdd(
      getOrAdd(merged, source, () => new Map()),
      target,
      make,
    );
    same.flags |= wire.flags;
    same.verified &&= wire.verified;
    same.isOrder &&= wire.isOrder;
    same.count += 1;
  }
  scene.wires = [...merged.values()].flatMap((targets) => [...targets.values()]);
  for (const wire of scene.wires) {
    wire.isBundled = [wire.source, wire.target].some((port) => port.box.node.kind === "bundle");
    wire.kinds = KINDS.filter((kind) => wire.flags & kind.bit).map((kind) => kind.name);
    const leading = wire.flags & MODIFY ? "modify" : wire.kinds[0];
    wire.tone = wire.isBundled ? "bundled" : wire.isOrder ? "order" : (leading ?? "rows");
  }
}
