// Does a robot need me? The header, the title, the notices and the fleet all ask here.

import { later, t } from "./language.js";
import { state } from "./link.js";
import { stopOf } from "./stops.js";
import { labelOf } from "./words.js";

/** @typedef {import("./ui.js").Json} Json */
/** @typedef {import("./link.js").Pilot} Pilot */
/** @typedef {[string, string]} Label English words, and a tone */

const TOLD_OTHERWISE = ["stop", "queue"]; // of the pilot's diagnostics

/** Why an open stop may not have reached this pilot, or nothing. @param {string} key */
export const whyUnanswered = (key) =>
  stopOf(key)?.message ||
  state.pilots.get(key)?.lost ||
  (state.linkLost || state.signedOut ? "no link" : "");

/** @param {Pilot} pilot */
export const isUnconfirmed = ({ status, stop }) =>
  Boolean(status.unconfirmed) || stop?.phase === "unconfirmed";

/** The tasks that wait for an approval or an answer. @param {Pilot} pilot @returns {Json[]} */
export const requestsOf = ({ status }) =>
  (status.tasks ?? []).filter(
    (/** @type {Json} */ task) => task.state === "STATE_WAITING_INPUT" && task.waiting_call,
  );

/** @param {Pilot} pilot @returns {Json[]} */
export const faultsOf = ({ status }) =>
  (status.problems ?? []).filter(
    (/** @type {Json} */ { name, level }) =>
      level === "LEVEL_ERROR" && !TOLD_OTHERWISE.includes(name),
  );

/** The gravest reason to look at this pilot, and its rank. @param {Pilot} pilot @returns {{rank: number, label: Label} | undefined} */
export function needOf(pilot) {
  const { key, status, live } = pilot;
  const stop = stopOf(key);
  /** @type {[unknown, Label][]} */
  const needs = [
    [isUnconfirmed(pilot), labelOf("STATE_STOP_UNCONFIRMED")],
    [
      stop?.phase === "lapsed" || (stop?.phase === "open" && whyUnanswered(key)),
      labelOf("STOP_NOT_ANSWERED"),
    ],
    [pilot.lost, labelOf("NO_LINK")],
    [live && pilot.robotSilent, [later("Robot silent"), "bad"]],
    [live && requestsOf(pilot).length, labelOf("STATE_WAITING_INPUT")],
    [live && faultsOf(pilot).length, [later("Fault"), "bad"]],
    [live && status.label?.[1] === "bad", status.label],
    [live && status.held, [later("Tasks are held"), "warn"]],
    [live && status.overdue, [later("A task is overdue"), "warn"]],
  ];
  const rank = needs.findIndex(([applies]) => applies);
  return rank < 0 ? undefined : { rank, label: needs[rank][1] };
}

/** The gravest first. */
export const pilotsInNeed = () =>
  [...state.pilots.values()]
    .flatMap((pilot) => [needOf(pilot)].flatMap((need) => (need ? [{ pilot, ...need }] : [])))
    .sort((one, other) => one.rank - other.rank);

/** "Stopped" is shown only once the pilot has confirmed it. @param {string} key @returns {Label} */
export function stateOf(key) {
  const [pilot, stop] = [state.pilots.get(key), stopOf(key)];
  if (state.signedOut) return [later("Signed out"), "bad"];
  if (stop?.phase === "open")
    return labelOf(whyUnanswered(key) ? "STOP_NOT_ANSWERED" : "STATE_STOPPING");
  if (state.linkLost || pilot?.lost) return labelOf("NO_LINK");
  if (!pilot && state.pilots.size) return [later("Not on this console"), "bad"];
  if (pilot?.refused) return [later("No access"), "quiet"];
  if (!pilot?.live) return [later("Connecting"), "quiet"];
  if (isUnconfirmed(pilot)) return labelOf("STATE_STOP_UNCONFIRMED");
  if (stop?.phase === "confirmed") return labelOf("STATE_STOPPED");
  if (pilot.robotSilent) return [later("Robot silent"), "bad"];
  // What it does says more than a lesser need, which has its notice. But "Ready" would hide that.
  const { label } = pilot.status;
  return (label[1] === "good" && stop?.phase !== "lapsed" && needOf(pilot)?.label) || label;
}

export function pageTitle() {
  const count = state.signedOut ? 0 : pilotsInNeed().length;
  const name = state.pilots.get(state.chosen)?.name ?? "Robonix Pilot";
  return `${count ? `(${count}) ` : ""}${t(stateOf(state.chosen)[0])} · ${name}`;
}
