// The page's sections, as a graph of relations, columns and tasks.

const [COPY, MODIFY, FILTER, JOIN, GROUP, UNNEST, ASSUMED] = [1, 2, 4, 8, 16, 32, 64];
const VALUE_KINDS = COPY | MODIFY;
const ROW_KINDS = FILTER | JOIN | GROUP;
const ALL_KINDS = VALUE_KINDS | ROW_KINDS;
const KINDS = [
  { name: "copy", bit: COPY, meaning: "The value is passed on as it is" },
  { name: "modify", bit: MODIFY, meaning: "The value is calculated from it, or renamed" },
  { name: "filter", bit: FILTER, meaning: "It decides which rows are kept" },
  { name: "join", bit: JOIN, meaning: "It decides which rows are matched" },
  { name: "group", bit: GROUP, meaning: "It decides which rows are merged" },
];

const graph = {
  relations: [],
  columns: [],
  tasks: [],
  gaps: [],
  terms: [],
  nodes: new Map(),
  sections: {},
};

async function unpacked(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

async function loadGraph() {
  for (const element of document.querySelectorAll("script[data-name]")) {
    const text = element.textContent;
    graph.sections[element.dataset.name] =
      element.type === "application/gzip" ? await unpacked(text) : JSON.parse(text);
  }
  addRelations(graph.sections.relations);
  addColumns(graph.sections.columns);
  addTasks(graph.sections);
  addNotes(graph.sections);
  addTerms(graph.sections);
}

/** `inward` and `outward` hold links; a column's `owner` is its relation, and any other's itself. */
function addNode(list, node) {
  Object.assign(node, { owner: node.owner ?? node, inward: [], outward: [] });
  list.push(node);
  graph.nodes.set(node.id, node);
  return node;
}

function addLink(source, target, flags = 0, at = "", lands = "") {
  const link = { source, target, flags, at, lands };
  source.outward.push(link);
  target.inward.push(link);
}

const isColumn = (node) => node.kind === "column";
const isTask = (node) => node.kind === "task";
const isDashboard = (node) => node.role === "dashboard";
const fullName = (node) => (isColumn(node) ? `${node.owner.name}.${node.name}` : node.name);
const note = (node, name) => node.notes?.[name] ?? [];
const property = (node, name) => note(node, "properties").find(([key]) => key === name)?.[1];

function addRelations(rows) {
  for (const [id, name, kind, file, line, lineage] of rows) {
    const role = kind === "exposure" ? "dashboard" : lineage ? "model" : "source";
    addNode(graph.relations, { id, name, kind, role, file, line, lineage, columns: [] });
  }
  rows.forEach((row, place) => {
    for (const upstream of row.at(-1)) addLink(graph.relations[upstream], graph.relations[place]);
  });
}

function addColumns(lines) {
  const named = new Map();
  for (const [id, columns] of lines) {
    const owner = graph.nodes.get(id);
    const byColumnName = getOrAdd(named, id, () => new Map());
    for (const [name, type] of columns) {
      if (byColumnName.has(name)) continue;
      const column = {
        id: `${id}.${name}`,
        name,
        kind: "column",
        owner,
        type,
        inward: [],
        outward: [],
      };
      byColumnName.set(name, column);
      owner.columns.push(column);
      graph.columns.push(column);
    }
    owner.named = byColumnName;
  }
  for (const [id, , inward] of lines) {
    const relation = graph.nodes.get(id);
    for (const [upstream, links] of inward) {
      const sources = named.get(upstream);
      for (const [source, target, ...rest] of links) {
        addLink(
          sources.get(source),
          target === null ? relation : relation.named.get(target),
          ...rest,
        );
      }
    }
  }
}

/** The column `relation.name`, where either part may hold dots. */
function columnOf(name, relationNamed) {
  for (let at = name.lastIndexOf("."); at > 0; at = name.lastIndexOf(".", at - 1)) {
    const column = relationNamed(name.slice(0, at))?.named?.get(name.slice(at + 1));
    if (column) return column;
  }
}

const nodeOf = (id) => graph.nodes.get(id) ?? columnOf(id, (owner) => graph.nodes.get(owner));

/** What an address names: by id, or by short name. */
function nodeNamed(name) {
  const short = (text) => graph.relations.find((relation) => relation.name === text);
  return nodeOf(name) ?? short(name) ?? columnOf(name, short);
}

function addNote(node, name, value) {
  if (node) ((node.notes ??= {})[name] ??= []).push(value);
}

function addTasks(sections) {
  const tasks = new Map();
  for (const [id, dag, operator, file, line] of sections.tasks) {
    const role = operator === "sync" ? "loader" : "task";
    const task = { id, name: id, kind: "task", role, dag, operator, file, line, columns: [] };
    // A task may be called like a relation, and then the address tells them apart.
    if (graph.nodes.has(id)) task.id = `task:${id}`;
    if (!tasks.has(id)) tasks.set(id, addNode(graph.tasks, task));
  }
  const relate = (section, name, inverse, find = nodeOf) => {
    for (const [id, other] of sections[section]) {
      const [task, node] = [tasks.get(id), find(other) ?? tasks.get(other)];
      if (!task || !node) continue;
      addNote(task, name, node);
      addNote(node, inverse, task);
    }
  };
  relate("runs", "runs", "runBy");
  relate("fills", "fills", "filledBy");
  relate("task_reads", "reads", "readBy");
  relate("takes_whole", "takes", "takenBy");
  relate("follows", "follows", "followedBy", (id) => tasks.get(id));
  const runsDbt = new Set(sections.dbt_tasks.map(([id]) => id));
  for (const task of graph.tasks) linkTask(task, runsDbt.has(task.name) || task.operator === "dbt");
}

/** A task is a step of the lineage only where no SQL shows what it does. */
function linkTask(task, runsDbt) {
  const filled = note(task, "fills");
  const taken = note(task, "takes").flatMap((node) => {
    const isPassedBy = isTask(node) && note(node, "runs").length && !note(node, "fills").length;
    return isPassedBy ? note(node, "runs") : [node];
  });
  if (runsDbt && !filled.length) return;
  for (const source of distinct([...taken, ...(filled.length ? note(task, "reads") : [])])) {
    addLink(source, task);
  }
  for (const relation of filled) addLink(task, relation);
}

function addNotes(sections) {
  for (const name of ["descriptions", "tags", "aliases", "tests"]) {
    for (const [id, text] of sections[name]) if (text) addNote(nodeOf(id), name, text);
  }
  for (const [id, ...pair] of sections.properties) addNote(nodeOf(id), "properties", pair);
  for (const relation of graph.relations) {
    if (property(relation, "bi") && !isDashboard(relation)) relation.role = "bi";
  }
  for (const [file, line, reason, cause, advice, hides] of sections.gaps) {
    const gap = { file, line, reason, cause, advice };
    graph.gaps.push(gap);
    for (const [side, id] of hides) {
      if (side === "anywhere") gap.hidesAnything = true;
      else addNote(nodeOf(id), `${side}Gaps`, gap);
      if (side === "up") gap.relation ??= nodeOf(id);
    }
  }
  for (const [source, target, data] of sections.verified?.edges ?? []) {
    for (const link of nodeOf(target)?.inward ?? []) {
      if (link.source.id === source) link.verified = data;
    }
  }
  for (const [id, data] of sections.verified?.columns ?? []) addNote(nodeOf(id), "verified", data);
}

function addTerms(sections) {
  const terms = new Map(
    sections.terms.map(([id, name, kind, status]) => [
      id,
      { name, kind, status, details: new Map(), filters: [], columns: [], inputs: [] },
    ]),
  );
  for (const [id, detail, value] of sections.term_details)
    getOrAdd(terms.get(id).details, detail, () => []).push(value);
  for (const [id, sql] of sections.term_filters) terms.get(id).filters.push(sql);
  for (const [rows, list, name] of [
    [sections.term_columns, "columns", "terms"],
    [sections.term_inputs, "inputs", "metrics"],
  ]) {
    for (const [id, column] of rows) {
      if (!nodeOf(column)) continue;
      terms.get(id)[list].push(nodeOf(column));
      addNote(nodeOf(column), name, terms.get(id));
    }
  }
  graph.terms = [...terms.values()];
}

/** What kind of thing `node` is, in a word or two. */
function kindOf(node) {
  if (isTask(node)) return node.operator === "asset" ? "asset" : node.role;
  return property(node, "bi") ?? ((isDashboard(node) && property(node, "type")) || node.kind);
}
