// Chooses what is drawn: boxes, and the wires between their rows.

// Up to this size a column's whole lineage is drawn unasked.
const [ROOMY_BOXES, ROOMY_LINKS] = [20, 64];
// Past this many, the map shows folders.
const [MOST_MAPPED, MOST_FOLDERS] = [110, 28];

class Scene {
  boxes = new Map();
  wires = [];

  constructor(selected) {
    this.selected = selected;
    this.anchor = selected && this.include(selected, "").box;
  }

  /** Give `node` a place, and return the end of a wire there. */
  include(node, side) {
    const make = () => ({ node: node.owner, side, columns: new Set(), isValue: false });
    const box = getOrAdd(this.boxes, node.owner, make);
    if (isColumn(node)) box.columns.add(node);
    return { box, node };
  }

  connect(link, side, flags = link.flags) {
    const [from, to] = [this.include(link.source, side), this.include(link.target, side)];
    this.wires.push({ from, to, flags, side, verified: link.verified, isOrder: link.isOrder });
  }
}

/** The value's path, and the conditions that touch it or `column`'s own rows. */
function nearLinks(column, reach) {
  const onPath = new Set(ownersOf([column, ...reach.valueUp.nodes]));
  const isNearUp = (link) =>
    reach.valueUp.links.has(link) ||
    link.target === column.owner ||
    (isTask(link.source) && onPath.has(link.target));
  const isNearDown = (link) => link.source === column || reach.valueDown.nodes.has(link.source);
  return {
    up: [...reach.up.links].filter(isNearUp),
    down: [...reach.down.links].filter(isNearDown),
  };
}

function columnScene(column, reach, kinds, rows) {
  const whole = { up: [...reach.up.links], down: [...reach.down.links] };
  const owners = ownersOf([column, ...reach.up.nodes, ...reach.down.nodes]);
  const size = [...whole.up, ...whole.down].filter((link) => link.flags).length;
  const isRoomy = owners.length <= ROOMY_BOXES && size <= ROOMY_LINKS;
  const near = nearLinks(column, reach);
  const scene = new Scene(column);
  scene.isWhole = rows ? rows === "all" : isRoomy;
  const chosen = scene.isWhole ? whole : near;
  for (const side of ["up", "down"]) {
    for (const link of chosen[side])
      [link.source, link.target].forEach((end) => scene.include(end, side));
  }
  for (const side of ["up", "down"]) addColumnWires(scene, chosen[side], side, kinds);
  scene.valued = new Set([column, ...reach.valueUp.nodes, ...reach.valueDown.nodes]);
  for (const box of scene.boxes.values()) {
    box.isValue = [...box.columns].some((each) => scene.valued.has(each));
    box.rowsChange = reach.down.nodes.has(box.node) && box.node.columns.length > 0;
  }
  const nearNodes = [...near.up, ...near.down].flatMap((link) => [link.source, link.target]);
  scene.furtherTables = owners.length - ownersOf([column, ...nearNodes]).length;
  scene.hasFurther =
    scene.furtherTables > 0 ||
    size > [...near.up, ...near.down].filter((link) => link.flags).length;
  return scene;
}

/** A condition's kinds also go on its column's value wires into the same box. */
function addColumnWires(scene, links, side, kinds) {
  const shown = (flags) => flags & (kinds | UNNEST | ASSUMED);
  const betweenOwners = grouped(links, (link) => link.source.owner);
  for (const fromOwner of betweenOwners.values()) {
    for (const [owner, pair] of grouped(fromOwner, (link) => link.target.owner)) {
      const fromColumns = pair.filter((link) => isColumn(link.source));
      if (!fromColumns.length && pair[0].source !== owner) scene.connect(pair[0], side);
      for (const [source, own] of grouped(fromColumns, (link) => link.source)) {
        const deciding = source.outward.find((link) => link.target === owner);
        const conditions = (deciding?.flags ?? 0) & ROW_KINDS & kinds;
        const targets = grouped(own, (link) => link.target);
        const isCovered =
          conditions &&
          scene.boxes.get(owner).columns.size > 0 &&
          [...scene.boxes.get(owner).columns].every((column) => targets.has(column));
        for (const [target, [link]] of targets) {
          const verified = (!conditions || deciding.verified) && link.verified;
          if (isColumn(target))
            scene.connect({ ...link, verified }, side, shown(link.flags) | conditions);
          else if (!isCovered) scene.connect(link, side, shown(link.flags));
        }
      }
    }
  }
}

function tableScene(node, reach) {
  const scene = new Scene(node);
  for (const side of ["up", "down"]) {
    for (const link of reach[side].links)
      if (link.source !== link.target) scene.connect(link, side);
  }
  node.columns.forEach((column) => scene.anchor.columns.add(column));
  return scene;
}

const folderParts = (node) => (node.file ?? "").split("/").slice(0, -1);

function isInFolder(node, folder) {
  const own = folderParts(node).join("/");
  // A folder that ends in `/.` leaves out those inside it.
  if (folder.endsWith(".")) return own === folder.replace(/\/?\.$/, "");
  return !folder || `${own}/`.startsWith(`${folder}/`);
}

/** Every table in `folder`; or its folders, where the tables are too many. */
function mapScene(folder) {
  const linked = graph.tasks.filter((task) => task.inward.length || task.outward.length);
  const members = [...graph.relations, ...linked].filter((node) => isInFolder(node, folder));
  const stands = members.length > MOST_MAPPED ? inFolders(members) : new Map();
  const standIn = (node) => stands.get(node) ?? node;
  const scene = new Scene(null);
  members.forEach((node) => scene.include(standIn(node), "down"));
  const [inside, drawn] = [new Set(members), new Map()];
  for (const link of members.flatMap((node) => node.outward)) {
    const [source, target] = [standIn(link.source), standIn(link.target)];
    const targets = getOrAdd(drawn, source, () => new Set());
    if (source === target || !inside.has(link.target) || targets.has(target)) continue;
    targets.add(target);
    scene.connect({ source, target, flags: 0 }, "down");
  }
  if (stands.size) {
    const levels = depths(members, (node) =>
      node.outward.map((link) => link.target).filter((next) => inside.has(next)),
    );
    for (const box of scene.boxes.values()) {
      const own = box.node.members ?? [box.node];
      box.level = own.reduce((sum, node) => sum + levels.get(node), 0) / own.length;
    }
  }
  return Object.assign(scene, { members, showsFolders: stands.size > 0 });
}

/** From each node to its folder, at the greatest depth that gives few enough folders. */
function inFolders(nodes) {
  let best = new Map();
  for (
    let depth = 1;
    depth <=
    greatest(
      nodes.map((node) => folderParts(node).length),
      0,
    );
    depth++
  ) {
    const groups = grouped(nodes, (node) => {
      const parts = folderParts(node);
      return (parts.length < depth ? [...parts, "."] : parts.slice(0, depth)).join("/");
    });
    if (groups.size > MOST_FOLDERS && best.size > 1) break;
    best = groups;
  }
  const stands = new Map();
  for (const [path, all] of best.size > 1 ? best : []) {
    const name = path === "." ? "(no folder)" : path.replace(/\/\.$/, "");
    for (const [role, members] of grouped(all, (node) => node.role)) {
      const folder = { kind: "folder", role, path, name, members, columns: [] };
      folder.owner = folder;
      if (members.length > 1) members.forEach((node) => stands.set(node, folder));
    }
  }
  return stands;
}
