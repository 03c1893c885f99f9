// What Python composed for a relation and its columns. Each piece is unpacked when it is first shown.

const unpackedFormulas = new Map();

/** Null where `konstruct open` has added nothing for `relation`. */
function formulasOf(relation) {
  return getOrAdd(unpackedFormulas, relation, async () => {
    const pieces = (graph.sections.formulas ?? []).filter(([id]) => id === relation.id);
    if (!pieces.length) return null;
    const found = { columns: new Map() };
    for (const [, , packed] of pieces) {
      const { columns, texts, ...rest } = await unpacked(packed);
      Object.assign(found, rest);
      for (const [name, column] of columns) found.columns.set(name, { ...column, texts });
    }
    return found;
  });
}

const formulaOf = async (column) => (await formulasOf(column.owner))?.columns.get(column.name);

const SQL_WORDS =
  "all and as asc between by case cast create cross delete desc distinct else end except exists from full group " +
  "having in inner insert intersect into is join left like limit merge not null on or order outer over partition " +
  "qualify replace right select set table then union update using view when where with";
const SQL_TOKEN = new RegExp(
  `(--.*|'[^']*'|\\{[{%].*?[%}]\\}|(?<![\\w.])(?:${SQL_WORDS.replaceAll(" ", "|")})(?![\\w.]))`,
  "i",
);

/** `text` as it is, in colours. */
function coloured(text) {
  return text.split(SQL_TOKEN).map((part, place) => {
    const kind = { "-": "comment", "'": "string", "{": "template" }[part[0]] ?? "keyword";
    return place % 2 ? html(`span.${kind}`, {}, part) : part;
  });
}

/** A long text shows its beginning until the rest is asked for. */
function clamped(element) {
  if (element.textContent.length <= 520) return element;
  element.classList.add("clamped");
  const click = () =>
    (button.textContent = element.classList.toggle("clamped") ? "Show all" : "Show less");
  const button = html("button.link.unclamp", { type: "button", click }, "Show all");
  return [element, button];
}

const formulaText = (text) =>
  html(
    "code",
    {},
    coloured(text).map((part) =>
      typeof part === "string" ? breakable(part, /(?<=\S{22}[.(])|(?<=\w[.(])(?=\S{36})/) : part,
    ),
  );

const formulaBlock = (text, parts = []) =>
  clamped(
    html(
      "div.formula",
      {},
      formulaText(text),
      parts.map(([name, formula]) => formulaText(`where ${name} = ${formula}`)),
    ),
  );

function conditionList(conditions) {
  const render = ([label, sql]) => [html("span.label", {}, label), " ", formulaText(sql)];
  return conditions.length > 0 && cutList(conditions, 6, render, "ul.conditions");
}

/** A sentence, in which each name in square brackets leads to its column. */
function sentence(text, names) {
  const known = new Map(names);
  return text.split(/(\[[^\]]*\])/).map((part) => {
    if (!known.has(part)) return breakable(part);
    const column = nodeNamed(known.get(part).replace(/"|#\d+|#\([^)]*\)/g, ""));
    return html(
      column ? "a.name" : "span.name",
      { href: column && addressOf(column), title: known.get(part) },
      part,
    );
  });
}

/** The lines of a statement, where `marks` maps a file's line to "value" or "rows". */
function excerpt({ file, first, lines }, marks) {
  const marked = new Map(
    marks.filter(([where]) => where === file).map(([, line, kind]) => [line, kind]),
  );
  const isNear = (line) => [-2, -1, 0, 1, 2].some((step) => marked.has(line + step));
  const render = (line) =>
    html(
      marked.has(line) ? `div.line.${marked.get(line)}` : "div.line",
      { "data-line": line },
      coloured(lines[line - first]),
    );
  const runs = [];
  lines.forEach((_, place) => {
    const line = first + place;
    const isShown = lines.length <= 30 || (marked.size ? isNear(line) : place < 24);
    if (runs.at(-1)?.isShown !== isShown) runs.push({ isShown, lines: [] });
    runs.at(-1).lines.push(line);
  });
  const shown = runs.map((run) => {
    if (run.isShown || run.lines.length < 3) return run.lines.map(render);
    const click = () => button.replaceWith(...run.lines.map(render));
    const button = html(
      "button.folded",
      { type: "button", click },
      `⋯ ${counted(run.lines.length, "line")}`,
    );
    return button;
  });
  return html(
    "figure.sql",
    {},
    html("figcaption", {}, breakable(file)),
    html("div.lines", { tabindex: 0 }, html("div", {}, shown)),
  );
}
