// The search box. Every word has to be in a name, or else in a description, a tag or a term.

const MOST_RESULTS = 30;

let searchIndex;

function indexed(node) {
  const own = node.name.toLowerCase();
  const full = fullName(node).toLowerCase();
  if (!node.notes) return { node, own, full, names: full, words: "", terms: [] };
  const terms = [...note(node, "terms"), ...note(node, "metrics")]
    .flatMap((term) => [term.name, ...(term.details.get("synonym") ?? [])])
    .map((name) => name.toLowerCase());
  const names = [full, ...note(node, "aliases"), ...terms].join(" ").toLowerCase();
  const words = [...note(node, "descriptions"), ...note(node, "tags")].join(" ").toLowerCase();
  return { node, own, full, names, words, terms };
}

function find(text) {
  searchIndex ??= [...graph.relations, ...graph.tasks, ...graph.columns].map(indexed);
  const query = text.trim().toLowerCase();
  const words = query.split(/[\s.]+/).filter(Boolean);
  const joined = words.join("_");
  const exact = graph.nodes.get(text.trim()) ?? nodeOf(query);
  const found = [];
  for (const entry of words.length ? searchIndex : []) {
    const { node, own, full, names } = entry;
    let rank;
    if (node === exact || full === query || entry.terms.includes(query)) rank = 0;
    else if (words.every((word) => names.includes(word))) {
      rank =
        own === joined || own === words.at(-1)
          ? 1
          : own.startsWith(joined)
            ? 2
            : own.includes(words.at(-1))
              ? 3
              : 4;
    } else if (
      entry.words &&
      words.every((word) => entry.words.includes(word) || names.includes(word))
    )
      rank = 5;
    else continue;
    found.push([rank * 1e4 + full.length, node]);
  }
  return found.sort(([one], [other]) => one - other).map(([, node]) => node);
}

function startSearch() {
  const [input, results] = [byId("search"), byId("results")];
  let [options, active] = [[], 0];
  const setOpen = (isOpen) => {
    results.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  };
  const activate = (place) => {
    active = (place + options.length) % options.length;
    options.forEach((option, at) => option.setAttribute("aria-selected", at === active));
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    options[active]?.scrollIntoView({ block: "nearest" });
  };
  const finish = () => {
    input.value = "";
    input.blur();
  };
  const update = () => {
    const found = find(input.value);
    options = found
      .slice(0, MOST_RESULTS)
      .map((node, at) =>
        html(
          "a",
          {
            id: `result-${at}`,
            role: "option",
            tabindex: -1,
            href: addressOf(node),
            click: finish,
          },
          icon(node.role ?? "column"),
          html(
            "span",
            {},
            isColumn(node) && html("span.owner", {}, breakable(`${node.owner.name}.`)),
            html("b", {}, breakable(node.name)),
          ),
          html(
            "span.type",
            {},
            note(node, "terms")[0]?.name ?? (isColumn(node) ? node.type : kindOf(node)),
          ),
        ),
      );
    const rest = found.length - options.length;
    replace(
      results,
      options,
      !found.length && html("p", {}, "Nothing matches."),
      rest > 0 && html("p", {}, `${number(rest)} more. Add a word.`),
    );
    setOpen(input.value.trim() !== "");
    activate(0);
  };
  const keydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) activate(active + step);
    else if (event.key === "Enter" && !results.hidden && !event.isComposing)
      options[active]?.click();
    else if (event.key === "Escape") finish();
    else return;
    event.preventDefault();
  };
  fill(
    input,
    { input: update, focus: () => input.value && update(), blur: () => setOpen(false), keydown },
    [],
  );
  // The box keeps the focus, or the list would close before the click.
  results.addEventListener("mousedown", (event) => event.preventDefault());
  addEventListener("keydown", (event) => {
    const isShortcut =
      event.key === "k"
        ? event.ctrlKey || event.metaKey
        : event.key === "/" && event.target !== input;
    if (!isShortcut) return;
    event.preventDefault();
    input.select();
  });
}
