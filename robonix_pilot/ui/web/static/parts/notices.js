// What the operator must know whichever view is shown, the gravest first.

import { act } from "../acting.js";
import { faultsOf, isUnconfirmed, whyUnanswered } from "../attention.js";
import { AskTwice, Decide } from "../decisions.js";
import { agoOf, t, timeOf } from "../language.js";
import { chosen, mayCommand, nameOf, show, state } from "../link.js";
import { hasOwnStop, keysWithStops, stopOf, withdraw } from "../stops.js";
import { html, useState } from "../ui.js";
import { titled } from "../words.js";
import { Details } from "./basics.js";

/** @typedef {import("../ui.js").Json} Json */
/** @typedef {{kind: string, key?: string, text: string, detail?: string, button?: unknown}} Notice */

const BY_GRAVITY = [
  "unconfirmed",
  "open",
  "lapsed",
  "lost",
  "silent",
  "fault",
  "held",
  "overdue",
  "paused",
];
const FIRST_MILD = BY_GRAVITY.indexOf("held");

/** Of every pilot, since a robot that may still move matters whichever is shown. @param {string} key @returns {Generator<Notice>} */
function* stopNotices(key) {
  const [pilot, stop] = [state.pilots.get(key), stopOf(key)];
  const who = key && (state.pilots.size > 1 || key !== state.chosen) ? `${nameOf(key)}: ` : "";
  const time = stop && timeOf(stop.made / 1000);
  const giveUp = (/** @type {string} */ words) =>
    (mayCommand(pilot) || hasOwnStop(key)) &&
    html`<${AskTwice} act=${() => withdraw(key)}>${words}<//>`;
  if (pilot && isUnconfirmed(pilot)) {
    const { stops = "0" } = pilot.status;
    const clear = () => act("ClearStop", { stops }, key);
    const button =
      mayCommand(pilot) &&
      html`<${AskTwice} key=${stops} act=${clear}>${t("I see that it stands still")}<//>`;
    const text = who + t("The stop is unconfirmed: the robot may still be moving.");
    yield {
      kind: "unconfirmed",
      key,
      text,
      button,
      detail: stop?.phase === "unconfirmed" ? stop.message : "",
    };
  }
  if (stop?.phase === "open" && whyUnanswered(key)) {
    const text =
      who +
      t("STOP at {time} has no answer yet, and is repeated. If needed, use the emergency stop.", {
        time,
      });
    yield { kind: "open", key, text, button: giveUp(t("Withdraw")) };
  }
  if (stop?.phase === "lapsed") {
    const text =
      who +
      t(
        "STOP at {time} got no answer, and is no longer repeated. If it is still needed, press STOP.",
        { time },
      );
    yield { kind: "lapsed", key, text, button: giveUp(t("Dismiss")) };
  }
}

/** @returns {Generator<Notice>} */
function* linkNotices() {
  const [pilot, kind] = [chosen(), "lost"];
  if (state.signedOut) {
    if (state.pilots.size) yield { kind, text: t("Signed out: STOP waits until you sign in.") };
  } else if (state.linkLost) {
    yield {
      kind,
      text: t("No link to the console's server. The robot may be moving. Trying again."),
    };
  } else if (pilot?.lost) {
    const text = t("No link to {name}. The robot may be moving. Trying again.", pilot);
    yield { kind, text, detail: pilot.lost };
  } else if (pilot?.refused) {
    yield { kind, text: t("{name} does not know your token, so STOP cannot reach it.", pilot) };
  } else if (state.pilots.size && !pilot) {
    const text = t(
      "This console does not serve {name}, so STOP cannot reach it. Choose a robot under Fleet.",
      { name: state.chosen },
    );
    yield { kind, text };
  }
}

/** @param {string} name of a diagnostic */
function faultWords(name) {
  if (["executor", "atlas"].includes(name))
    return t("The robot's executor does not answer, so no step can run.");
  if (name === "journal") return t("The history cannot be saved, so the robot will not act.");
  return t("Fault: {name}", { name: titled(name) });
}

/** @param {import("../link.js").Pilot} pilot @returns {Generator<Notice>} */
function* pilotNotices(pilot) {
  const { held, overdue, triggers_paused } = pilot.status;
  if (pilot.robotSilent) {
    yield {
      kind: "silent",
      text: t("The robot is silent: its position no longer arrives. It may be moving."),
      detail: pilot.robotSilent,
    };
  }
  const faults = new Map(faultsOf(pilot).map(({ name, message }) => [faultWords(name), message]));
  for (const [text, detail] of faults) yield { kind: "fault", key: text, text, detail };
  const button =
    state.view !== "queue" &&
    html`<button onClick=${() => show("queue")}>${t("Show the queue")}</button>`;
  if (held)
    yield {
      kind: "held",
      text: t("Tasks that wait until you resume them: {n}", { n: held }),
      button,
    };
  if (overdue)
    yield {
      kind: "overdue",
      text: t("Tasks that have waited for too long: {n}", { n: overdue }),
      button,
    };
  if (triggers_paused) {
    const turnOn = () => act("ManageRoutines", { paused: false });
    const button = mayCommand() && html`<${Decide} act=${turnOn}>${t("Turn triggers on")}<//>`;
    yield { kind: "paused", text: t("Triggers are off: nothing starts by itself."), button };
  }
}

/** Only the gravest are unfolded, so that they leave room for the view. @param {Json} props */
export function Notices({ room }) {
  const [unfolded, setUnfolded] = useState(false);
  const pilot = chosen();
  const rank = (/** @type {Notice} */ { kind }) => BY_GRAVITY.indexOf(kind);
  const all = [
    ...keysWithStops().flatMap((key) => [...stopNotices(key)]),
    ...linkNotices(),
    ...(pilot?.live ? pilotNotices(pilot) : []),
  ].sort((one, other) => rank(one) - rank(other));
  const stale = pilot?.heard && !pilot.live && !state.signedOut;
  return html`<div id="notices" role="alert">
      ${all.slice(0, unfolded ? undefined : room).map(
        (notice) =>
          html`<div
            key=${`${notice.kind} ${notice.key}`}
            class="notice ${rank(notice) < FIRST_MILD ? "bad" : "warn"}"
          >
            <div class="wide">
              ${notice.text} ${notice.detail && html`<${Details}><pre>${notice.detail}</pre><//>`}
            </div>
            ${notice.button}
          </div>`,
      )}
      ${
        all.length > room &&
        html`<button class="fold" aria-expanded=${unfolded} onClick=${() => setUnfolded(!unfolded)}>
          ${unfolded ? t("Show less") : t("More notices: {n}", { n: all.length - room })}
        </button>`
      }
    </div>
    ${stale ? html`<p id="age">${t("What you see below is from {ago}.", { ago: agoOf(pilot.heard) })}</p>` : null}`;
}
