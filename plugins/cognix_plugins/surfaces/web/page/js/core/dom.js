// Builds nodes. Text only ever becomes a text node.

const PROPERTIES = new Set(["value", "checked"]);
const CONTROLS = "a, button, input, select, summary, textarea";
const keys = new WeakMap();

/** An element, as in h("p.quiet", { title: "Hint" }, "Text"). The attributes are optional. */
export function h(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  if (classes.length) node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  add(node, rest);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (PROPERTIES.has(name)) node[name] = value;
    else node.setAttribute(name, value === true ? "" : value);
  }
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Says what a node was drawn from. `fill` keeps an older node that was drawn from the same. */
export function keyed(record, node) {
  keys.set(node, JSON.stringify(record));
  node.toggleAttribute("data-keyed", true);
  return node;
}

/** Replace a node's children. A control that had the focus passes it to its successor. */
export function fill(node, ...children) {
  const focused = document.activeElement;
  const inside = focused !== node && node.contains(focused);
  const position = inside ? [...node.querySelectorAll(CONTROLS)].indexOf(focused) : -1;
  const old = new Map(keyedIn(node).map((each) => [keys.get(each), each]));
  node.replaceChildren();
  add(node, children);
  for (const fresh of keyedIn(node)) {
    const twin = old.get(keys.get(fresh));
    if (twin && twin !== fresh && node.contains(fresh)) fresh.replaceWith(twin);
    old.delete(keys.get(fresh));
  }
  if (inside && focused.isConnected) {
    focused.focus({ preventScroll: true });
  } else if (inside) {
    const controls = [...node.querySelectorAll(CONTROLS)];
    const twins = controls.filter((control) => nameOf(control) === nameOf(focused));
    const successor = twins.includes(controls[position]) ? controls[position] : twins[0];
    if (!successor && !node.hasAttribute("tabindex")) node.tabIndex = -1;
    (successor ?? node).focus({ preventScroll: true });
  }
  return node;
}

/** Set a text without touching the node if it is the same, which keeps a selection in it. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** A function that redraws `node`, and does nothing while its arguments stay the same. */
export function painter(node, draw) {
  let drawn;
  return (...values) => {
    const key = JSON.stringify(values);
    if (key !== drawn) fill(node, draw(...values));
    drawn = key;
  };
}

const keyedIn = (node) => [...node.querySelectorAll("[data-keyed]")];

function add(node, children) {
  for (const child of children.flat(Infinity)) if (child) node.append(child);
}

function nameOf(control) {
  return control.getAttribute("aria-label") ?? control.textContent;
}
