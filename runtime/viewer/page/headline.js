// The answer above the picture: { name, claim, remarks }.

const ROLES = ["loader", "source", "model", "task", "bi", "dashboard"];

function rolesCounted(nodes, roles = ROLES) {
  const ordered = roles.flatMap((role) => nodes.filter((node) => node.role === role));
  return [...grouped(ordered, nounOf)].map(([noun, members]) => counted(members.length, noun));
}

function nounOf(node) {
  if (!isDashboard(node)) return node.role === "bi" ? "BI table" : node.role;
  return kindOf(node).match(/(dashboard|report|notebook|application)$/)?.[0] ?? "exposure";
}

const rolesInWords = (nodes) => inWords(rolesCounted(nodes));

function columnsInWords(columns) {
  if (!columns.length) return "";
  const owners = ownersOf(columns);
  const roles = distinct(owners.map((owner) => owner.role));
  return `${counted(columns.length, "column")} in ${counted(owners.length, roles.length > 1 ? "table" : nounOf(owners[0]))}`;
}

/** Every column that a change to `column` can change. A dashboard counts as one, whatever its tiles. */
function changedColumns(column, reach) {
  const all = [...reach.down.nodes].flatMap((node) => (isColumn(node) ? [node] : node.columns));
  return distinct(all).filter((each) => each !== column && !isDashboard(each.owner));
}

const nothing = (gaps) =>
  gaps.length ? "nothing that could be followed" : "nothing else in this repository";

function columnAnswer(column, reach, gaps) {
  const changed = changedColumns(column, reach);
  const inModels = changed.filter((each) => each.owner.role !== "bi");
  const owners = ownersOf(reach.down.nodes);
  const bare = owners.filter(
    (owner) => !isTask(owner) && !isDashboard(owner) && !owner.columns.length,
  );
  const changes = inWords([
    columnsInWords(inModels),
    inModels.length < changed.length && counted(changed.length - inModels.length, "BI field"),
    bare.length && `${counted(bare.length, "table")} with unknown columns`,
    ...rolesCounted(owners, ["dashboard"]),
  ]);
  const upstream = [...reach.valueUp.nodes].filter((each) => each !== column);
  const origins = upstream.filter((each) => !each.inward.some((link) => link.source !== each));
  const deciding = [...reach.up.nodes].filter(
    (each) => isColumn(each) && !reach.valueUp.nodes.has(each),
  );
  const comes = columnsInWords(origins.length ? origins : upstream);
  const remarks = [
    changes && howItChanges(column, reach, changed),
    comes && changes && `Its value comes from ${comes}.`,
    deciding.length &&
      `${counted(deciding.length, comes ? "other column" : "column")} ${deciding.length === 1 ? "decides" : "decide"} its rows.`,
    !changes && comes && `It changes ${nothing(gaps.down)}.`,
  ];
  const claim =
    changes || !comes ? `changes ${changes || nothing(gaps.down)}` : `comes from ${comes}`;
  return { claim, remarks };
}

function howItChanges(column, reach, changed) {
  const byValue = changed.filter((each) => reach.valueDown.nodes.has(each)).length;
  const byRows = changed.length - byValue;
  if (!changed.length) return "";
  if (!byRows) return `It changes ${byValue > 1 ? "them" : "that column"} by value.`;
  if (!byValue) return "It changes which rows they have, not their formulas.";
  return `Of those, ${number(byValue)} ${byValue === 1 ? "changes" : "change"} by value and ${number(byRows)} through their rows.`;
}

function tableAnswer(node, reach, gaps) {
  const [up, down] = [reach.up, reach.down].map(({ nodes }) =>
    [...nodes].filter((each) => each !== node),
  );
  if (isTask(node)) {
    const [built, read] = [note(node, "runs"), note(node, "reads")];
    const further = down.filter((each) => !isTask(each) && !built.includes(each));
    const order = [
      ["after", note(node, "follows")],
      ["before", note(node, "followedBy")],
    ].map(([word, tasks]) => tasks.length && `directly ${word} ${counted(tasks.length, "task")}`);
    const [claim = "touches no known table", ...rest] = [
      built.length && `builds ${rolesInWords(built)}`,
      read.length && `reads ${rolesInWords(read)}`,
      inWords(order) && `runs ${inWords(order)}`,
      further.length && `lies upstream of ${rolesInWords(further)}`,
    ].filter(Boolean);
    return { claim, remarks: rest.map((text) => `It ${text}.`) };
  }
  const [from, feeds] = [rolesInWords(up), rolesInWords(down)];
  if (!feeds && from)
    return { claim: `comes from ${from}`, remarks: [`It feeds ${nothing(gaps.down)}.`] };
  return {
    claim: `feeds ${feeds || nothing(gaps.down)}`,
    remarks: [from && `It comes from ${from}.`],
  };
}
