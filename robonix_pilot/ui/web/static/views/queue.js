// What comes next: all that runs, waits, is paused, is held or is set for later.

import { act } from "../acting.js";
import { AskTwice, Decide, pauseDecisions } from "../decisions.js";
import { t, timeOf } from "../language.js";
import { mayCommand } from "../link.js";
import { Badge, Empty, Fetched } from "../parts/basics.js";
import { useRemote } from "../remote.js";
import { keyOf } from "../turns.js";
import { html, useLayoutEffect, useRef } from "../ui.js";
import { labelOf, plain, taskWords } from "../words.js";

/** @typedef {import("../ui.js").Json} Json */

const BETWEEN_PAUSES_MS = 2000;

/** @param {Json | undefined} entry */
const waits = (entry) => entry?.state === "QUEUE_STATE_WAITING";

/** @param {Json} props */
function Entry({ entry, ahead }) {
  const { task_id, session_id, priority, due, overdue, reason = "" } = entry;
  const manage = (/** @type {Json} */ action) => act("ManageQueue", { ...action, session_id });
  const notes = [
    due && timeOf(due),
    priority && t("Priority {n}", { n: priority }),
    overdue && t("Overdue"),
    plain(reason),
  ];
  return html`<li class="row">
    <div class="wide">
      <b>${taskWords(entry)}</b><small>${notes.filter(Boolean).join(" · ")}</small>
    </div>
    <${Badge} label=${labelOf(entry.state)} />
    ${
      mayCommand() &&
      html`<div class="buttons">
        ${waits(entry) && waits(ahead) && html`<${Decide} act=${() => manage({ move: task_id, before: ahead.task_id })}>${t("Earlier")}<//>`}
        ${
          entry.resumable
            ? html`<${Decide} key="resume" act=${() => manage({ resume: task_id })}
                >${t("Resume")}<//
              >`
            : html`<${Decide} key="pause" act=${() => manage({ pause: task_id })}>${t("Pause")}<//>`
        }
        <${AskTwice} act=${() => manage({ cancel: task_id })}>${t("Cancel")}<//>
      </div>`
    }
  </li>`;
}

/** @param {Json} props */
export function Queue({ pilot, active }) {
  const { queue, queue_length = 0, held } = pilot.status;
  // The pilot sorts the whole queue for each answer, so a long one is asked for less often.
  const when = queue_length > 1000 ? "" : JSON.stringify([queue, queue_length]);
  const remote = useRemote(pilot, "queue", (ask) => ask("ListQueue"), {
    period: 3000,
    when,
    active,
  });
  /** @type {Json[]} */
  const entries = remote.data?.entries ?? [];
  const more = (remote.data?.length ?? 0) - entries.length;
  // When the rows move, a tap must not land on another task's button. But a queue that never
  // rests must not block every decision.
  const lastPause = useRef(0);
  useLayoutEffect(() => {
    if (!active || !entries.length || Date.now() - lastPause.current < BETWEEN_PAUSES_MS) return;
    lastPause.current = Date.now();
    pauseDecisions();
  }, [entries.map(keyOf).join()]);
  return html`<div class="card">
    <header>
      <h2 class="wide">${t("Queue")}</h2>
      ${held > 1 && mayCommand() && html`<${AskTwice} act=${() => act("ManageQueue", { resume_all: true })}>${t("Resume all")}<//>`}
    </header>
    <${Fetched} remote=${remote} pilot=${pilot}>
      <ul id="entries" class="rows">
        ${entries.map((entry, at) => html`<${Entry} key=${keyOf(entry)} entry=${entry} ahead=${entries[at - 1]} />`)}
      </ul>
      ${more > 0 && html`<${Empty}>${t("And {n} more.", { n: more })}<//>`}
      ${!entries.length && html`<${Empty}>${t("The queue is empty.")}<//>`}
    <//>
  </div>`;
}
