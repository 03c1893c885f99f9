// What is shown is in the address, so that a link keeps it and Back undoes it.

let address;

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const off = (given.get("off") ?? "").split(",");
  address = {
    node: given.get("node"),
    view: given.get("view"),
    folder: given.get("folder"),
    rows: given.get("rows"),
    kinds: KINDS.reduce((bits, kind) => (off.includes(kind.name) ? bits : bits | kind.bit), 0),
  };
}

function addressWith({ kinds = address.kinds, ...rest }) {
  const off = KINDS.filter((kind) => !(kinds & kind.bit))
    .map((kind) => kind.name)
    .join();
  const given = Object.entries({ ...rest, off }).filter(([, value]) => value);
  return `#${new URLSearchParams(given)}`.replaceAll("%2C", ",");
}

function addressOf(node) {
  return addressWith(
    node.kind === "folder" ? { view: "tables", folder: node.path } : { node: node.id },
  );
}

function linkTo(node, text = fullName(node)) {
  return html("a.node", { href: addressOf(node), title: node.id }, breakable(text));
}

const iconLinkTo = (node) => html("span.iconed", {}, icon(node.role ?? "column"), linkTo(node));
