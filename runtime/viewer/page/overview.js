// The first screen: what is here, how much of it was followed, and what needs a look.

const [MOST_PREVIEWED, SUGGESTIONS] = [30, 6];

function card(title, count, ...content) {
  return html(
    "section.card",
    {},
    html("h2", {}, title, count > 0 && html("span.count", {}, number(count))),
    content,
  );
}

function overview(problem) {
  const withRole = (role) => graph.relations.filter((relation) => relation.role === role);
  const [models, sources, dashboards] = ["model", "source", "dashboard"].map(withRole);
  const figures = [
    [models.length, "model", "model"],
    [sources.length, "source", "source"],
    [graph.columns.length, "column", "column"],
    [graph.tasks.length, "task", "task"],
    [dashboards.length, "dashboard", "dashboard"],
  ].filter(([count], place) => count || place < 3);
  const lists = [
    ["Dashboards", dashboards],
    ["Models", models],
    ["Sources", sources],
    ["Tasks and loaders", graph.tasks],
    ["BI tables", withRole("bi")],
  ];
  const termRow = (term) =>
    html("span.iconed", {}, icon("term"), linkTo(term.columns[0] ?? term.inputs[0], term.name));
  const terms = graph.terms.filter((term) => term.columns.length || term.inputs.length);
  return html(
    "div.sheet",
    {},
    problem && html("p.problem", { role: "alert" }, problem),
    html(
      "header",
      {},
      html("h1", {}, graph.sections.about.name),
      html(
        "p",
        {},
        "Search for a column to see where it comes from, how it is calculated, and what it changes.",
      ),
      html(
        "div.figures",
        {},
        figures.map(([count, noun, role]) =>
          html(
            "div",
            {},
            html("strong", {}, number(count)),
            " ",
            html("span.iconed", {}, icon(role), plural(count, noun)),
          ),
        ),
      ),
    ),
    preview(),
    html(
      "div.cards",
      {},
      suggestions(),
      coverage(graph.relations.filter((each) => each.lineage)),
      warnings(),
      findings(),
    ),
    html(
      "div.cards.narrow",
      {},
      lists.map(([title, nodes]) => nodes.length > 0 && card(title, nodes.length, nodeList(nodes))),
      terms.length > 0 && card("Terms", terms.length, cutList(terms, 8, termRow)),
    ),
  );
}

function preview() {
  const scene = Object.assign(mapScene(""), { isBrief: true });
  if (!scene.boxes.size || scene.boxes.size > MOST_PREVIEWED) return null;
  layOut(scene, { lanes: new Map(), boxes: new Set() });
  if (scene.width > 2400 || scene.height > scene.width) return null;
  const picture = drawScene(scene, (box) => (location.hash = addressOf(box.node)));
  const size = {
    viewBox: `0 0 ${scene.width} ${scene.height}`,
    style: `max-width: ${scene.width}px`,
  };
  return html("section.preview", { "aria-label": "Map of the tables" }, svg("svg", size, picture));
}

/** Columns whose lineage is worth a look: calculated, and from or into many others. */
function suggestions() {
  const modifies = (link) => link.flags & MODIFY;
  const interest = (column) =>
    column.inward
      .filter(modifies)
      .reduce((sum, link) => sum + 1 + 2 * link.source.inward.some(modifies), 0);
  const best = graph.relations.flatMap((relation) => {
    const scored = relation.columns.map((column) => [
      Math.min(9, interest(column)) * (2 + Math.min(2, column.outward.length)),
      column,
    ]);
    return scored
      .sort(([one], [other]) => other - one)
      .slice(0, graph.relations.length > 30 ? 1 : 2);
  });
  const chosen = best
    .filter(([score]) => score)
    .sort(([one], [other]) => other - one)
    .slice(0, SUGGESTIONS);
  return (
    chosen.length > 0 &&
    card(
      "Columns to start with",
      0,
      cutList(chosen, SUGGESTIONS, ([, column]) => iconLinkTo(column)),
    )
  );
}

function coverage(models) {
  const meanings = {
    complete: "every column is traced, with no gap",
    partial: "some lineage is missing or assumed",
    none: "no column could be traced",
  };
  const shares = Object.keys(meanings).map((name) => [
    name,
    models.filter((model) => model.lineage === name),
  ]);
  if (!models.length)
    return card(
      "Coverage",
      0,
      html(
        "p.quiet",
        {},
        "No query was found. ",
        html("code", {}, "konstruct status"),
        " says what was looked at.",
      ),
    );
  return card(
    "Coverage",
    0,
    html(
      "div.meter",
      { "aria-hidden": true },
      shares.map(
        ([name, list]) =>
          list.length > 0 && html(`span.${name}`, { style: `flex: ${list.length}` }),
      ),
    ),
    shares.map(([name, list]) => [
      html(
        "p.share",
        {},
        html(`i.${name}`),
        html("strong", {}, `${number(list.length)} ${name}`),
        html("span", {}, meanings[name]),
      ),
      name !== "complete" && nodeList(list, 3),
    ]),
  );
}

function warnings() {
  const causes = [...grouped(graph.gaps, (gap) => gap.cause)].sort(
    ([, one], [, other]) => other.length - one.length,
  );
  return card(
    "Warnings",
    graph.gaps.length,
    !causes.length && html("p.quiet", {}, "None. Everything that was read could be followed."),
    causes.map(([cause, gaps]) =>
      html(
        "details",
        { open: graph.gaps.length <= 3 ? "" : null },
        html("summary", {}, cause, html("span.count", {}, number(gaps.length))),
        html(
          "p.quiet",
          {},
          gaps[0].advice.split("`").map((text, at) => (at % 2 ? html("code", {}, text) : text)),
        ),
        gapList(gaps),
      ),
    ),
  );
}

function findings() {
  const { checks } = graph.sections;
  const say = (...text) => html("p.quiet", {}, text);
  if (!checks)
    return card(
      "Findings",
      0,
      say("A build runs no checks. ", html("code", {}, "konstruct open"), " runs them."),
    );
  if (checks.problem)
    return card(
      "Findings",
      0,
      html("p.problem", {}, `The checks could not run. ${checks.problem}`),
    );
  if (!checks.statuses.length)
    return card(
      "Findings",
      0,
      say(
        "No check is switched on. ",
        html("code", {}, "konstruct check --list"),
        " shows those that ship.",
      ),
    );
  const tones = { passed: "good", inconclusive: "doubt", failed: "bad" };
  return card(
    "Findings",
    checks.findings.length,
    html(
      "p.chips",
      {},
      checks.statuses.map(([name, status]) => chip(`${name}: ${status}`, tones[status])),
    ),
    findingList(checks.findings),
    checks.baselined > 0 && say(`The baseline accepts ${number(checks.baselined)} more.`),
  );
}
