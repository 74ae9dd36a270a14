// The words and the colour for the state of a pilot, and of its link.

import { html } from "./dom.js";
import { LABELS } from "./labels.js";
import { state } from "./link.js";
import { stopOf } from "./stops.js";

/** @param {string} name */
export const wordsFor = (name) => LABELS[name] ?? LABELS.UNKNOWN;

/** @param {[string, string]} words */
export const badge = ([text, tone]) => html("span", { class: `badge ${tone}` }, text);

/** Why an open stop may not have reached this pilot, or nothing. @param {string} key */
export const whyUnanswered = (key) =>
  stopOf(key)?.message ||
  state.pilots.get(key)?.lost ||
  (state.linkLost || state.signedOut ? "no link" : "");

/** @param {import("./link.js").Pilot} pilot */
export const isUnconfirmed = ({ status, stop }) =>
  Boolean(status.unconfirmed) || stop?.phase === "unconfirmed";

/** "Stopped" is shown only once the pilot has confirmed it. @param {string} key @returns {[string, string]} */
export function stateOf(key) {
  const [pilot, stop] = [state.pilots.get(key), stopOf(key)];
  if (state.signedOut) return ["Signed out", "bad"];
  if (stop?.phase === "open") {
    return whyUnanswered(key) ? ["Stop not answered", "bad"] : LABELS.STATE_STOPPING;
  }
  if (state.linkLost || pilot?.lost) return ["No link", "bad"];
  if (!pilot && state.pilots.size) return ["Not on this console", "bad"];
  if (!pilot?.live) return ["Connecting", ""];
  if (isUnconfirmed(pilot)) return LABELS.STATE_STOP_UNCONFIRMED;
  return stop?.phase === "confirmed" ? LABELS.STATE_STOPPED : wordsFor(pilot.status.state);
}
