// Elements and small helpers. Text only ever enters the page as a text node or an attribute.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** `html("p.note", {title}, ...children)`. A child that is empty, 0 or false is left out. */
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const all = { class: classes.join(" ") || null, ...attributes };
  return fill(document.createElement(tag), all, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function replace(element, ...children) {
  element.replaceChildren();
  return fill(element, {}, children);
}

const number = (count) => count.toLocaleString("en");
const plural = (count, noun) => (count === 1 ? noun : `${noun}s`);
const counted = (count, noun) => `${number(count)} ${plural(count, noun)}`;
const byName = (one, other) => (one.name < other.name ? -1 : one.name > other.name ? 1 : 0);
const distinct = (items) => [...new Set(items)];
const greatest = (values, least) => values.reduce((most, value) => Math.max(most, value), least);

function inWords(parts) {
  const given = parts.filter(Boolean);
  return given.length < 2 ? given.join("") : `${given.slice(0, -1).join(", ")} and ${given.at(-1)}`;
}

function getOrAdd(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) getOrAdd(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** A name that may break after each dot, slash or underscore. */
const breakable = (name, at = /(?<=[._/])(?!_)/) =>
  name.split(at).map((part, place) => [place && html("wbr"), part]);

/** The first `limit` items, and a button for more. */
function cutList(items, limit, render, selector = "ul.list") {
  const list = html(selector);
  const show = (from, to) => {
    fill(
      list,
      {},
      items.slice(from, to).map((item) => html("li", {}, render(item))),
    );
    if (to >= items.length) return;
    const click = () => {
      more.remove();
      show(to, to + 200);
    };
    const label = `${number(items.length - to)} more`;
    const more = html("li.more", {}, html("button.link", { type: "button", click }, label));
    list.append(more);
  };
  show(0, items.length === limit + 1 ? items.length : limit);
  return list;
}
