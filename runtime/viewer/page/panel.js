// The side panel: all that is known of the selection.

const MOST_STEPS = 12;

function part(title, ...content) {
  const given = content.flat(Infinity).filter(Boolean);
  return given.length > 0 && html("section", {}, html("h3", {}, title), given);
}

const nodeList = (nodes, limit = 8) =>
  nodes.length > 0 && cutList([...nodes].sort(byName), limit, iconLinkTo);
const place = (file, line) => html("span.place", {}, breakable(line ? `${file}:${line}` : file));
const chip = (text, kind = "plain") => text && html(`span.chip.${kind}`, {}, text);
const shellWord = (text) =>
  /^\w[\w./-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

const isWritten = (column) => Boolean(column.owner.lineage) || column.inward.length > 0;

function gapList(gaps, limit = 5) {
  const render = (gap) => [
    gap.relation && [linkTo(gap.relation), " "],
    place(gap.file, gap.line),
    html("p", {}, gap.reason),
  ];
  return gaps.length > 0 && cutList(gaps, limit, render, "ul.notes");
}

function findingList(findings, limit = 5) {
  const render = ({ check, level, message, file, line }) => [
    chip(check, level === "error" ? "bad" : "doubt"),
    " ",
    place(file, line),
    html("p", {}, message),
  ];
  return findings.length > 0 && cutList(findings, limit, render, "ul.notes");
}

function introduction(node, type) {
  const tests = distinct(note(node, "tests")).map((test) => chip(`${test} test`));
  return html(
    "header",
    {},
    html("h2", {}, icon(node.role ?? "column"), html("span", {}, breakable(node.name))),
    html(
      "p.where",
      {},
      isColumn(node) ? ["in ", linkTo(node.owner)] : node.file && place(node.file, node.line),
    ),
    html(
      "p.chips",
      {},
      chip(type),
      chip(property(node, "materialized")),
      chip(originOf(node.owner)),
      note(node, "tags").map((tag) => chip(tag, "tag")),
      tests,
      note(node, "verified").map((data) => chip(`verified on ${data} data`, "good")),
    ),
    note(node, "descriptions")
      .slice(0, 1)
      .map((text) => html("p.description", {}, reflowed(text))),
  );
}

function missingFormulas(node) {
  const name = fullName(node);
  return html(
    "section.missing",
    {},
    html(
      "p",
      {},
      "Formulas, English and SQL are left out here, to keep the build quick. This adds them:",
    ),
    html("code", {}, `konstruct open ${name.startsWith("-") ? "-- " : ""}${shellWord(name)}`),
    html(
      "p",
      {},
      html("code", {}, "konstruct open --all"),
      " adds those of every column. If one of them is running, ",
      html("button.link", { type: "button", click: () => location.reload() }, "reload"),
      " when it has finished.",
    ),
  );
}

function consequences(node, reach, gaps) {
  const owners = ownersOf(reach.down.nodes);
  const tasks = [node.owner, ...owners].flatMap((owner) => [
    owner,
    ...note(owner, "runBy"),
    ...note(owner, "takenBy"),
  ]);
  const findings = (graph.sections.checks?.findings ?? []).filter(
    ({ file }) => file === node.owner.file,
  );
  return [
    part("Dashboards that it reaches", nodeList(owners.filter(isDashboard))),
    part("Tasks that a change reaches", !isTask(node) && nodeList(distinct(tasks.filter(isTask)))),
    part("Findings in its file", findingList(findings)),
    html(
      "div",
      { id: "gaps" },
      part("Gaps that could hide more", gapList(distinct([...gaps.up, ...gaps.down]))),
    ),
  ];
}

async function columnPanel(column, reach, gaps) {
  const [own, found] = [await formulasOf(column.owner), await formulaOf(column)];
  const grain = found?.grain ?? own?.grain[0];
  const isCalculated = isWritten(column);
  return [
    html(
      "div",
      {},
      introduction(column, found?.type ?? column.type),
      termParts(column),
      part("Grain", grain && html("p", {}, grain)),
    ),
    !isCalculated &&
      html(
        "section",
        {},
        html("p", {}, "It counts as a source: no query that could be read calculates it."),
      ),
    isCalculated && !found && missingFormulas(column),
    found?.problem && html("section.missing", {}, html("p", {}, found.problem)),
    found?.formula && (await calculation(column, found)),
    found?.marks &&
      own.sql.length > 0 &&
      part(
        "SQL",
        markLegend(found.marks),
        own.sql.map((each) => excerpt(each, found.marks)),
      ),
    consequences(column, reach, gaps),
  ];
}

function markLegend(marks) {
  const has = (wanted) => marks.some(([, , kind]) => kind === wanted);
  return (
    marks.length > 0 &&
    html(
      "p.marks",
      {},
      has("value") && html("span.value", {}, "gives its value"),
      has("rows") && html("span.rows", {}, "decides its rows"),
    )
  );
}

async function calculation(column, found) {
  const { texts, names } = found;
  const wordings = found.wordings
    .filter(([, list]) => list.length)
    .map(([relation, list]) => [
      html("h4", {}, "In ", breakable(relation)),
      html(
        "ul.bullets",
        {},
        list.map((at) => html("li", {}, sentence(texts[at], names))),
      ),
    ]);
  const total = found.wordings.reduce((sum, [, list]) => sum + list.length, 0);
  const upstream = distinct([column, ...walk([column], "up", carriesValue).nodes]).filter(
    isWritten,
  );
  const steps = await Promise.all(upstream.map(async (each) => [each, await formulaOf(each)]));
  return [
    html(
      "div",
      {},
      part("Formula", formulaBlock(found.formula, found.parts)),
      found.composed !== found.formula &&
        part("In terms of sources", formulaBlock(found.composed, found.composedParts)),
    ),
    part(
      "In plain English",
      clamped(
        html(
          "div.english",
          {},
          [found.sentence, ...found.sentenceParts].map((text) =>
            html("p", {}, sentence(text, names)),
          ),
        ),
      ),
      total > 0 &&
        html(
          "details",
          { open: total <= 4 ? "" : null },
          html("summary", {}, `Under ${counted(total, "condition")}`),
          wordings,
        ),
    ),
    part("Step by step", cutList(steps, MOST_STEPS, step, "ol.steps")),
  ];
}

function step([column, found]) {
  return [
    linkTo(column),
    " ",
    note(column, "verified").map(() => chip("verified", "good")),
    found?.formula && [
      formulaBlock(`= ${found.formula}`, found.parts),
      conditionList(found.conditions.map((at) => found.texts[at])),
      found.file && place(found.file, found.line),
    ],
  ];
}

async function tablePanel(node, reach, gaps) {
  const own = isTask(node) ? null : await formulasOf(node);
  const around = (links, end) =>
    nodeList(distinct(links.map((link) => link[end]).filter((each) => !isColumn(each))));
  const columnRow = (column) => [
    linkTo(column, column.name),
    html("span.type", {}, own?.columns.get(column.name)?.type ?? column.type),
  ];
  const taskParts = {
    Builds: "runs",
    Reads: "reads",
    "Runs after": "follows",
    "Runs before": "followedBy",
  };
  return [
    introduction(node, isTask(node) ? node.operator : kindOf(node)),
    node.lineage && !own && missingFormulas(node),
    part(
      "Grain",
      own?.grain.map((text) => html("p", {}, text)),
    ),
    part("Conditions", conditionList(own?.conditions ?? [])),
    part(
      "Columns",
      node.columns.length > 0 && cutList(node.columns, 30, columnRow, "ul.list.pairs"),
    ),
    isTask(node)
      ? Object.entries(taskParts).map(([title, name]) => part(title, nodeList(note(node, name))))
      : [
          part("Reads", around(node.inward, "source")),
          part("Read by", around(node.outward, "target")),
        ],
    part("Built by", nodeList(note(node, "runBy"))),
    part(
      "SQL",
      own?.sql.map((each) => excerpt(each, [])),
    ),
    consequences(node, reach, gaps),
  ];
}

function termParts(node) {
  const labels = {
    synonym: "Also called",
    owner: "Owner",
    approved_on: "Approved on",
    grain: "Grain",
    sensitivity: "Sensitivity",
    formula: "Formula",
  };
  const tones = { approved: "good", deprecated: "bad", draft: "doubt" };
  const render = ({ name, kind, status, details, filters }) =>
    html(
      "div.term",
      {},
      html("p.chips", {}, html("strong", {}, name), chip(kind), chip(status, tones[status])),
      details.get("definition")?.map((text) => html("p", {}, text)),
      html(
        "dl",
        {},
        Object.entries(labels).map(
          ([key, label]) =>
            details.has(key) && [
              html("dt", {}, label),
              html("dd", {}, details.get(key).join(", ")),
            ],
        ),
        filters.map((sql) => [
          html("dt", {}, "Requires"),
          html("dd", {}, html("code", {}, coloured(sql))),
        ]),
      ),
    );
  return [
    part("Term", note(node, "terms").map(render)),
    part("Metrics that read it", note(node, "metrics").map(render)),
  ];
}

/** As in Markdown, a line break counts only between paragraphs and before an item of a list. */
function reflowed(text) {
  return text.replace(/(?<=\S)[ \t]*\n(?![ \t]*(?:\n|[-*+|#]|\d+[.)] ))[ \t]*/g, " ");
}
