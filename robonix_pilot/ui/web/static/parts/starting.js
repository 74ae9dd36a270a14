// Starts a call or a routine, and shows its task at the place where it was started.

import { attempt } from "../acting.js";
import { t } from "../language.js";
import { newId } from "../link.js";
import { html, useRef, useState } from "../ui.js";
import { Said } from "./basics.js";
import { TaskCard } from "./task.js";

/** @typedef {import("../ui.js").Json} Json */

/** @param {import("../link.js").Pilot} pilot @param {Json[]} turns */
export function useStarting(pilot, turns) {
  const [sent, setSent] = useState(/** @type {Json} */ ({}));
  const seen = useRef(/** @type {Json | undefined} */ (undefined));
  /** @param {"call" | "routine"} kind @param {string} name @param {Json} given */
  const start = async (kind, name, given) => {
    const what = { name, arguments_json: JSON.stringify(given) };
    // After a lost answer the same call keeps its id, and so cannot run twice.
    const again = sent.outcome?.unanswered && JSON.stringify(sent.what) === JSON.stringify(what);
    const task_id = again ? sent.task_id : newId();
    setSent({});
    // In a session of its own, it waits only for the parts of the robot that it needs.
    const request = { [kind]: what, task_id, session_id: `console-${task_id.slice(0, 8)}` };
    setSent({ what, task_id, outcome: await attempt("Submit", request, pilot.key) });
  };
  const isIt = (/** @type {Json | undefined} */ task) => task?.task_id === sent.task_id;
  // It stays when newer tasks have pushed it out of the conversation.
  seen.current =
    turns.find(isIt) ?? (isIt(seen.current) && seen.current?.finished ? seen.current : undefined);
  // Far back in a long queue, a task has no card yet.
  const text = sent.outcome?.queued ? t("The task waits in the queue.") : t("The task was sent.");
  const taken = sent.outcome?.ok && !sent.outcome.text && { ok: true, text };
  const shown = seen.current
    ? html`<${TaskCard} task=${seen.current} />`
    : html`<${Said} outcome=${taken || sent.outcome} />`;
  return {
    start,
    shown,
    refuse: (/** @type {Json} */ outcome) => setSent({ outcome }),
    stage: [sent.task_id, Boolean(seen.current), seen.current?.finished].join(), // of what is shown
  };
}
