// The words and the colour for each state.

import { html } from "./dom.js";
import { state } from "./link.js";
import { stopOf } from "./stops.js";

/** @typedef {import("./dom.js").Json} Json */

/** @type {Record<string, [string, string]>} */
const WORDS = {
  STATE_IDLE: ["Ready", "good"],
  STATE_ACTIVE: ["Working", "busy"],
  STATE_WAITING_INPUT: ["Waiting for you", "warn"],
  STATE_STOPPING: ["Stopping", "warn"],
  STATE_QUEUED: ["Queued", ""],
  STATE_INACTIVE: ["Inactive", "warn"],
  STATE_COMPLETED: ["Ready", "good"],
  STATE_FAILED: ["Ready; the last task failed", "warn"],
  STATE_STOPPED: ["Stopped", ""],
  STATE_STOP_UNCONFIRMED: ["Stop unconfirmed", "bad"],
  VERDICT_ACHIEVED: ["Achieved", "good"],
  VERDICT_ANSWERED: ["Answered", "good"],
  VERDICT_UNVERIFIED: ["Unverified", ""],
  VERDICT_NOT_ACHIEVED: ["Not achieved", "bad"],
  VERDICT_DECLINED: ["Declined", "warn"],
  CALL_STATE_PLANNED: ["planned", ""],
  CALL_STATE_WAITING: ["waiting", "warn"],
  CALL_STATE_RUNNING: ["running", "busy"],
  CALL_STATE_PENDING: ["running", "busy"],
  CALL_STATE_SUCCEEDED: ["done", "good"],
  CALL_STATE_FAILED: ["failed", "bad"],
  CALL_STATE_REJECTED: ["refused", "bad"],
  CALL_STATE_CANCELLED: ["cancelled", "warn"],
  CALL_STATE_NOT_EXECUTED: ["not started", ""],
  CALL_STATE_UNKNOWN: ["not seen to end", "bad"],
};

/** @param {string} name */
export const wordsFor = (name) => WORDS[name] ?? ["Unknown", "warn"];

/** @param {Json} task */
export const outcomeOf = (task) =>
  wordsFor(/STOP/.test(task.state) ? task.state : (task.verdict ?? task.state ?? "STATE_ACTIVE"));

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
    return whyUnanswered(key) ? ["Stop not answered", "bad"] : WORDS.STATE_STOPPING;
  }
  if (state.linkLost || pilot?.lost) return ["No link", "bad"];
  if (!pilot && state.pilots.size) return ["Not on this console", "bad"];
  if (!pilot?.live) return ["Connecting", ""];
  if (isUnconfirmed(pilot)) return WORDS.STATE_STOP_UNCONFIRMED;
  return stop?.phase === "confirmed" ? WORDS.STATE_STOPPED : wordsFor(pilot.status.state);
}
