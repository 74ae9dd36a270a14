// Builds the page from nodes. Text is never read as HTML.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, any>} Json A message of the Control API. Zero values are left out. */

/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @param {Element} node @param {Json} attributes @param {Child[]} children @returns {any} */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, String(value));
  }
  for (const child of children) if (child) node.append(child);
  return node;
}

/** @param {string} tag @param {Json} attributes @param {Child[]} children */
export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Json} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} text @param {() => unknown} onclick @param {Json} more */
export const button = (text, onclick, more = {}) =>
  html("button", { type: "button", onclick, ...more }, text);

/** @param {string} text @param {string} tag */
export const empty = (text, tag = "li") => html(tag, { class: "empty" }, text);

/** In place of what the chosen pilot has not sent. @param {string} [tag] */
export const unheard = (tag) => empty("Nothing has come from this robot yet.", tag);

/** @param {Child} title @param {string} note @param {Child[]} rest */
export const row = (title, note, ...rest) =>
  html(
    "div",
    { class: "row" },
    html("div", { class: "wide" }, title, html("small", {}, note)),
    ...rest,
  );

/** A screen reader repeats a live region whenever it is written. @param {HTMLElement} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Draws one child for each item. A child whose item is unchanged stays, with its focus.
 * @template T
 * @param {Element} parent @param {T[]} items @param {(item: T) => Element} draw @param {Element} [ifEmpty]
 */
export function drawList(parent, items, draw, ifEmpty) {
  const old = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const children = items.map((item) => {
    const key = JSON.stringify(item);
    const child = old.get(key) ?? draw(item);
    old.delete(key);
    drawnFrom.set(child, key);
    return child;
  });
  if (!children.length && ifEmpty) children.push(ifEmpty);
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
}

/** @param {number} seconds */
export const dateOf = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {number} moment in milliseconds */
export function agoOf(moment) {
  const seconds = Math.max(0, Math.round((Date.now() - moment) / 1000));
  if (seconds < 120) return `${seconds} s ago`;
  return seconds < 7200
    ? `${Math.round(seconds / 60)} min ago`
    : `${Math.round(seconds / 3600)} h ago`;
}
