// What the operator must know whichever view is shown: open stops first, then lost links.

import { askTwice, decision } from "./decisions.js";
import { agoOf, byId, drawList, html, setText } from "./dom.js";
import { act, chosen, nameOf, state } from "./link.js";
import { keysWithStops, stopOf, withdraw } from "./stops.js";
import { isUnconfirmed, whyUnanswered } from "./words.js";

/** @typedef {{key: string, kind: keyof BUTTONS, text: string, stops?: string}} Warning */

/** @param {string} text @param {() => unknown} act */
const twice = (text, act) => askTwice(html("button", {}, text), act);

/** By the kind of warning, the gravest first. */
const BUTTONS = {
  unconfirmed: (/** @type {Warning} */ { key, stops = "0" }) =>
    twice("I see that it stands still", () => act("ClearStop", { stops }, key)),
  open: (/** @type {Warning} */ { key }) => twice("Withdraw", () => withdraw(key)),
  lapsed: (/** @type {Warning} */ { key }) => twice("Dismiss", () => withdraw(key)),
  paused: (/** @type {Warning} */ { key }) =>
    decision("Resume", () => act("ManageRoutines", { paused: false }, key)),
};

/** @param {number} moment */
const timeOf = (moment) => new Date(moment).toLocaleTimeString([], { timeStyle: "short" });

/** Of every pilot, since a robot that may still move matters whichever is shown. @param {string} key @returns {Warning[]} */
function stopWarningsOf(key) {
  const [pilot, stop] = [state.pilots.get(key), stopOf(key)];
  const who = key && (state.pilots.size > 1 || key !== state.chosen) ? `${nameOf(key)}: ` : "";
  /** @type {Warning[]} */
  const warnings = [];
  const unanswered = stop && `${who}STOP at ${timeOf(stop.made)}`;
  if (stop?.phase === "open" && whyUnanswered(key)) {
    const text = `${unanswered} has no answer yet, and is repeated. If needed, use the emergency stop.`;
    warnings.push({ key, kind: "open", text });
  }
  if (stop?.phase === "lapsed") {
    const text = `${unanswered} got no answer, and is no longer repeated. If it is still needed, press STOP.`;
    warnings.push({ key, kind: "lapsed", text });
  }
  if (pilot && isUnconfirmed(pilot)) {
    const report = stop?.phase === "unconfirmed" ? ` At ${timeOf(stop.made)}: ${stop.message}` : "";
    const text = `${who}The stop is unconfirmed: the robot may still be moving.${report}`;
    warnings.push({ key, kind: "unconfirmed", text, stops: pilot.status.stops });
  }
  return warnings;
}

/** @param {Warning} warning */
const drawWarning = (warning) =>
  html(
    "div",
    { class: `notice ${warning.kind === "paused" ? "warn" : "bad"}` },
    html("span", {}, warning.text),
    BUTTONS[warning.kind](warning),
  );

function lostText() {
  const lost = [...state.pilots.values()].filter((one) => one.lost);
  if (state.signedOut) return state.pilots.size ? "Signed out: STOP waits until you sign in." : "";
  if (!state.linkLost && state.pilots.size && !chosen()) {
    return `This console does not serve ${state.chosen}, so STOP cannot reach it. Choose a robot under Fleet.`;
  }
  const cause = state.linkLost
    ? "the console's server does not answer"
    : lost.length > 1
      ? `${lost.length} pilots do not answer`
      : lost.map(({ name, lost }) => (lost.includes(name) ? lost : `${name}: ${lost}`))[0];
  return cause ? `No link: ${cause}. The robot may be moving. Trying again.` : "";
}

/** @param {number} shownSince when the oldest data on the page was true, or 0 if it is fresh */
export function drawNotices(shownSince) {
  const warnings = keysWithStops().flatMap(stopWarningsOf);
  const rank = (/** @type {Warning} */ { kind }) => Object.keys(BUTTONS).indexOf(kind);
  warnings.sort((one, other) => rank(one) - rank(other));
  drawList(byId("warnings"), warnings, drawWarning);
  const age = shownSince ? `What you see below is from ${agoOf(shownSince)}.` : "";
  for (const [id, text] of Object.entries({ lost: lostText(), age })) {
    setText(byId(id), text);
    byId(id).hidden = !text;
  }
  const text = "Routines are paused, and will not start by themselves.";
  /** @type {Warning[]} */
  const paused = [{ key: state.chosen, kind: "paused", text }];
  const pilot = chosen();
  drawList(byId("paused"), pilot?.live && pilot.status.triggers_paused ? paused : [], drawWarning);
}
