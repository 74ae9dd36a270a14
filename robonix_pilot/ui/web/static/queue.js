// The view of the queue.

import { askTwice, decision } from "./decisions.js";
import { byId, dateOf, drawList, empty, html, row, unheard } from "./dom.js";
import { act, ask } from "./link.js";
import { badge, wordsFor } from "./words.js";

/** @typedef {import("./dom.js").Json} Json */

/** @param {Json} entry it has `before`, the id of the waiting task ahead of it */
function drawEntry({ task_id, session_id, text, state, priority, reason, due, overdue, before }) {
  const manage = (/** @type {Json} */ action) => act("ManageQueue", { ...action, session_id });
  const notes = [
    due && dateOf(due),
    priority && `priority ${priority}`,
    overdue && "overdue",
    reason,
  ];
  const stands = ["QUEUE_STATE_PAUSED", "QUEUE_STATE_HELD"].includes(state);
  const buttons = [
    stands
      ? decision("Resume", () => manage({ resume: task_id }))
      : decision("Pause", () => manage({ pause: task_id })),
    before && decision("Earlier", () => manage({ move: task_id, before })),
    askTwice(html("button", {}, "Cancel"), () => manage({ cancel: task_id })),
  ];
  const note = notes.filter(Boolean).join(" · ");
  return html("li", {}, row(text, note, badge(wordsFor(state)), ...buttons));
}

/** @param {Json} [listed] */
function drawQueue(listed) {
  /** @type {Json[]} */
  const entries = listed?.entries ?? [];
  const waits = (/** @type {Json | undefined} */ one) => one?.state === "QUEUE_STATE_WAITING";
  const shown = entries.map((entry, index) => ({
    ...entry,
    before: waits(entry) && waits(entries[index - 1]) && entries[index - 1].task_id,
  }));
  const more = (listed?.length ?? 0) - entries.length;
  drawList(
    byId("entries"),
    /** @type {Json[]} */ (more ? [...shown, { more }] : shown),
    (one) => (one.more ? empty(`And ${one.more} more.`) : drawEntry(one)),
    listed ? empty("The queue is empty.") : unheard(),
  );
}

/** @type {import("./main.js").View} */
export const queueView = { period: 500, fetch: () => ask("ListQueue"), draw: drawQueue };
