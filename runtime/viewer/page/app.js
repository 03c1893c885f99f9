// From the address to the screen.

const stage = new Stage(byId("stage"));
let current;

async function render() {
  const started = performance.now();
  const last = address;
  readAddress();
  const node = address.node && nodeNamed(address.node);
  const isLineage = Boolean(node) || (address.view === "tables" && graph.relations.length > 0);
  byId("overview").hidden = isLineage;
  byId("lineage").hidden = !isLineage;
  byId("to-overview").setAttribute("aria-current", !isLineage);
  byId("to-tables").setAttribute("aria-current", isLineage && !(node && isColumn(node)));
  byId("to-tables").href =
    node && isColumn(node) ? addressOf(node.owner) : addressWith({ view: "tables" });
  document.title = `${node ? `${fullName(node)} · ` : ""}${graph.sections.about.name} · lineage`;
  const shown = (current = isLineage ? subjectOf(node) : null);
  if (shown) await showLineage(shown, last?.node === address.node);
  else {
    replace(
      byId("overview"),
      overview(address.node && `Nothing in this build is called ${address.node}.`),
    );
    byId("search").focus();
  }
  performance.measure("render", { start: started });
  if (current === shown) document.body.dataset.shown = location.hash;
}

/** What the lineage view needs to show `node`; with none, the map. */
function subjectOf(node) {
  const opened = { lanes: new Map(), boxes: new Set() };
  if (!node) {
    const scene = () => mapScene(address.folder ?? "");
    const { members, showsFolders } = scene();
    if (!members.length) return null;
    const remarks = [
      showsFolders
        ? "Choose a folder to see its tables."
        : "Choose a table to see what it comes from and feeds.",
    ];
    const name = address.folder?.replace(/\/\.$/, "") ?? graph.sections.about.name;
    return { opened, scene, name, answer: { claim: `has ${rolesInWords(members)}`, remarks } };
  }
  const reach = isColumn(node) ? reachOfColumn(node, address.kinds) : reachOfTable(node);
  const gaps = gapsAround(node, reach);
  const scene = () =>
    isColumn(node)
      ? columnScene(node, reach, address.kinds, address.rows)
      : tableScene(node, reach);
  const answer = (isColumn(node) ? columnAnswer : tableAnswer)(node, reach, gaps);
  const off = KINDS.filter((kind) => isColumn(node) && !(address.kinds & kind.bit)).map(
    (kind) => kind.name,
  );
  // An answer from some of the edges must not read as the whole one.
  if (off.length) answer.claim += `, leaving out ${inWords(off)} edges`;
  return { opened, scene, name: fullName(node), node, reach, gaps, answer };
}

async function showLineage(subject, isSameNode) {
  const { node, reach, gaps, answer } = subject;
  byId("lineage").classList.toggle("map", !node);
  const doubts = gaps ? distinct([...gaps.up, ...gaps.down]).length : 0;
  const showGaps = () => {
    setPanel(true);
    byId("gaps")?.scrollIntoView();
  };
  replace(
    byId("answer"),
    html("h1", {}, html("code", {}, breakable(subject.name)), ` ${answer.claim}`),
    html(
      "p",
      {},
      answer.remarks.filter(Boolean).join(" "),
      " ",
      doubts > 0 &&
        html(
          "button.link.doubt",
          { type: "button", click: showGaps },
          `${counted(doubts, "gap")} could hide more.`,
        ),
    ),
  );
  drawSubject(subject);
  if (!node) return;
  const content = await (isColumn(node) ? columnPanel : tablePanel)(node, reach, gaps);
  if (current !== subject) return;
  replace(byId("panel"), html("div", {}, content));
  if (!isSameNode) for (const id of ["panel", "lineage"]) byId(id).scrollTop = 0;
}

function drawSubject(subject, kept) {
  const { opened } = subject;
  const scene = layOut(subject.scene(), opened);
  const open = (box) => {
    if (box.node.kind === "bundle")
      opened.lanes.set(box.lane, (opened.lanes.get(box.lane) ?? 0) + 1);
    else if (!opened.boxes.delete(box.node)) opened.boxes.add(box.node);
    drawSubject(subject, box);
  };
  showLegend(scene);
  showNotice(scene);
  if (!kept) dockPanel(scene);
  stage.show(scene, open, kept);
}

/** A long, flat picture gets the full width, and the panel goes under it. */
function dockPanel(scene) {
  const view = byId("lineage");
  const [width, height] = [view.clientWidth, view.clientHeight - byId("answer").offsetHeight - 90];
  const beside = Math.min(
    (width - Math.max(320, Math.min(480, width * 0.26))) / scene.width,
    height / scene.height,
  );
  const above = Math.min(1, width / scene.width, (height * 0.66) / scene.height);
  view.classList.toggle("flat", beside < 0.75 && above > Math.max(READABLE_ZOOM, beside * 1.15));
  view.style.setProperty("--picture-height", `${Math.ceil(scene.height * above) + 8}px`);
}

function showLegend(scene) {
  const sample = (tone, mark) =>
    svg("svg", { viewBox: "0 0 34 18", "aria-hidden": true }, drawSample(tone, mark));
  const focused = document.activeElement.dataset?.kind;
  const switches = KINDS.map(({ name, bit, meaning }) => {
    const click = () => (location.hash = addressWith({ ...address, kinds: address.kinds ^ bit }));
    const attributes = {
      type: "button",
      "aria-pressed": Boolean(address.kinds & bit),
      "data-kind": name,
      title: meaning,
      click,
    };
    return html("button", attributes, sample(name, name), name);
  });
  const marks = marksIn(scene).map(([label, tone, mark, title]) =>
    html("span", { title }, sample(tone, mark), label),
  );
  replace(byId("legend"), scene.valued && switches, marks);
  switches.find((button) => button.dataset.kind === focused)?.focus();
}

function showNotice(scene) {
  const link = (rows, text) => html("a", { href: addressWith({ ...address, rows }) }, text);
  const further = scene.furtherTables
    ? `${counted(scene.furtherTables, "more table")}`
    : "more columns";
  replace(
    byId("notices"),
    scene.hasFurther &&
      (scene.isWhole
        ? address.rows && link("near", "Show only the value's path and the nearest conditions")
        : [
            "The value's path and the nearest conditions. ",
            link("all", `Show ${further} linked through rows`),
          ]),
  );
}

function setPanel(isOpen) {
  byId("lineage").classList.toggle("wide", !isOpen);
  byId("details").setAttribute("aria-pressed", isOpen);
}

function savePicture() {
  const file = pictureFile(
    layOut(current.scene(), current.opened),
    `${current.name} ${current.answer.claim}`,
    address.kinds,
  );
  const href = URL.createObjectURL(file);
  html("a", { href, download: `${current.name.replace(/[^\p{L}\p{N}._-]+/gu, "_")}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function startTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const set = (isDark) => (document.documentElement.dataset.theme = isDark ? "dark" : "light");
  set(dark.matches);
  dark.addEventListener("change", () => set(dark.matches));
  byId("theme").addEventListener("click", () =>
    set(document.documentElement.dataset.theme !== "dark"),
  );
}

startTheme();
loadGraph().then(() => {
  byId("project").textContent = graph.sections.about.name;
  const actions = {
    "zoom-in": () => stage.zoomBy(1.25),
    "zoom-out": () => stage.zoomBy(0.8),
    fit: () => stage.fit(),
    save: savePicture,
    details: () => setPanel(byId("lineage").classList.contains("wide")),
  };
  for (const [id, click] of Object.entries(actions)) byId(id).addEventListener("click", click);
  startSearch();
  addEventListener("hashchange", render);
  return render();
});
