// Small parts that every view uses.

import { agoOf, t } from "../language.js";
import { Component, html, useErrorBoundary, useState } from "../ui.js";
import { plain } from "../words.js";

/** @typedef {import("../ui.js").Json} Json */

/** @type {Record<string, string>} */
const ICONS = {
  talk: "M4 5h16v11H9l-5 4z",
  map: "M9 4L3 6v14l6-2 6 2 6-2V4l-6 2zM9 4v14M15 6v14",
  queue: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  actions: "M7 4l13 8-13 8z",
  history: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 7v5l3 3",
  fleet: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  person: "M12 4a4 4 0 100 8 4 4 0 000-8zM4 21c1-7 15-7 16 0",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  good: "M5 13l5 5 9-11",
  bad: "M6 6l12 12M18 6L6 18",
  busy: "M12 4a8 8 0 108 8",
  warn: "M9 6v12M15 6v12",
  quiet: "M12 8a4 4 0 100 8 4 4 0 000-8z",
};

/** @param {Json} props */
export const Icon = ({ name, label }) =>
  html`<svg
    class="icon is-${name}"
    viewBox="0 0 24 24"
    role="img"
    aria-label=${label}
    aria-hidden=${!label}
  >
    <path d=${ICONS[name]} />
  </svg>`;

/** @param {Json} props */
export const IconButton = ({ icon, label, ...more }) =>
  html`<button type="button" class="round" aria-label=${label} title=${label} ...${more}>
    <${Icon} name=${icon} />
  </button>`;

/** @param {Json} props */
export const Badge = ({ label: [words, tone] }) =>
  html`<span class="badge ${tone}">${t(words)}</span>`;

/** @param {Json} props */
export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

/** Its children are made only while it is open. @param {Json} props */
export function Details({ children, summary = t("Details"), kind = "more" }) {
  const [open, setOpen] = useState(false);
  const onToggle = (/** @type {Json} */ event) => setOpen(event.currentTarget.open);
  return html`<details class=${kind} onToggle=${onToggle}>
    <summary>${summary}</summary>
    ${open && children}
  </details>`;
}

/** What came of an act, where it was made. @param {Json} props */
export function Said({ outcome, lead = "" }) {
  if (!outcome?.text) return null;
  const words = plain(outcome.text);
  const cleaned = words.toLowerCase() !== outcome.text.toLowerCase();
  const detail = outcome.detail || (!outcome.ok && cleaned && outcome.text);
  return html`<div
    class="said ${outcome.ok ? "good" : "bad"}"
    role=${outcome.ok ? "status" : "alert"}
  >
    ${lead} ${words} ${detail && html`<${Details}><pre>${detail}</pre><//>`}
  </div>`;
}

/** An error is never an empty list, and old data has its age. @param {Json} props */
export function Fetched({ remote: { data, at, error }, pilot, children }) {
  const lead = data
    ? t("Not updated. This is from {ago}.", { ago: agoOf(at) })
    : t("This cannot be shown.");
  const problem = error && pilot.live && html`<${Said} outcome=${error} lead=${lead} />`;
  const none = pilot.live ? t("Loading…") : t("Nothing has come from this robot yet.");
  return html`${problem}${data ? children : !problem && html`<${Empty}>${none}<//>`}`;
}

/** @param {Json} props */
export const Search = ({ label, value, onChange }) =>
  html`<div class="search">
    <input
      aria-label=${label}
      placeholder=${label}
      value=${value}
      autocomplete="off"
      onInput=${(/** @type {Json} */ event) => onChange(event.currentTarget.value)}
    />
    ${value && html`<${IconButton} icon="close" label=${t("Clear the search")} onClick=${() => onChange("")} />`}
  </div>`;

/** A fault in one part must not take STOP off the page. @param {Json} props */
export function Contained({ children }) {
  const [error, retry] = useErrorBoundary((thrown) => reportError(thrown));
  if (!error) return children;
  return html`<${Empty}
    >${t("This cannot be shown.")} <button onClick=${retry}>${t("Try again")}</button><//
  >`;
}

/** It is drawn again only when one of `on` has changed. @extends {Component<Json>} */
export class Kept extends Component {
  /** @param {Json} next */
  shouldComponentUpdate(next) {
    return next.on.some(
      (/** @type {unknown} */ value, /** @type {number} */ at) => value !== this.props.on[at],
    );
  }

  render() {
    return this.props.children;
  }
}
