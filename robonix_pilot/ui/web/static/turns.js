// The conversation: the journal's turns, with the live status laid over those that have not ended.

import { useRemote } from "./remote.js";
import { useMemo, useRef } from "./ui.js";

/** @typedef {import("./ui.js").Json} Json */

const SHOWN = 20;
const AT_REST = ["QUEUE_STATE_HELD", "QUEUE_STATE_PAUSED"];

/** A task's id is unique only in its session. @param {Json} task */
export const keyOf = ({ session_id, task_id }) => `${session_id}\n${task_id}`;

/** @param {Json} entry of the queue */
const isAtRest = (entry) => AT_REST.includes(entry.state);

/** It changes when the journal has news. @param {Json} status */
export const revisionOf = ({ front = {}, last, tasks = [], queue = [], unconfirmed = [] }) =>
  JSON.stringify([
    [front.task_id, front.finished, last?.number, unconfirmed.length],
    tasks.map((/** @type {Json} */ task) => [task.task_id, task.state, task.calls?.length]),
    queue.filter(isAtRest).map(keyOf),
  ]);

/** @param {Json} live @param {Json} [record] */
function overlaid(live, record = {}) {
  const all = [...(record.calls ?? []), ...(live.calls ?? [])];
  const calls = [...new Map(all.map((one) => [one.call.call_id, one])).values()];
  return {
    ...record,
    ...live,
    calls,
    accepted: record.accepted ?? live.started,
    final_text: live.reply,
  };
}

/** Those that run, and those that have begun and now rest. @param {Json} status @param {Json[]} records */
function openTurns({ tasks = [], queue = [] }, records) {
  const recorded = new Map(records.map((record) => [keyOf(record), record]));
  /** @type {Map<string, Json>} */
  const open = new Map(
    tasks.map((/** @type {Json} */ live) => [
      keyOf(live),
      overlaid(live, recorded.get(keyOf(live))),
    ]),
  );
  for (const entry of queue.filter(
    (/** @type {Json} */ one) => one.state !== "QUEUE_STATE_RUNNING",
  )) {
    const known = open.get(keyOf(entry)) ?? recorded.get(keyOf(entry));
    if (known?.calls) open.set(keyOf(entry), { ...known, entry });
  }
  return [...open.values()].sort((one, other) => one.accepted - other.accepted);
}

/** Oldest first. @param {import("./link.js").Pilot} pilot */
export function useTurns(pilot) {
  const { status } = pilot;
  const revision = revisionOf(status);
  const names = [...(status.tasks ?? []), ...(status.queue ?? []).filter(isAtRest)];
  const also = names.map(({ session_id, task_id }) => ({ session_id, task_id }));
  const remote = useRemote(
    pilot,
    "turns",
    async (ask, last) => {
      const page = await ask("ReadHistory", { last: SHOWN, also });
      return { ...page, tasks: unchangedKept(page.tasks, last?.tasks), revision };
    },
    { period: 4000, when: revision },
  );
  const before = useRef(/** @type {Json[]} */ ([]));
  const turns = useMemo(() => {
    /** @type {Json[]} */
    const ended = (remote.data?.tasks ?? []).toReversed();
    const open = openTurns(status, remote.data?.also ?? []);
    // A task that has just ended keeps its card until the journal has told how.
    const ending = remote.data?.revision === revision ? [] : before.current;
    const known = new Set(ended.map(keyOf));
    const now = new Set(open.map(keyOf));
    before.current = [...ending.filter((one) => !now.has(keyOf(one))), ...open].filter(
      (one) => !known.has(keyOf(one)),
    );
    return [...ended, ...before.current];
  }, [status, remote.data]);
  return { turns, remote };
}

/** A record that has not changed stays the same object, and is not drawn again. @param {Json[]} fresh @param {Json[]} old */
export function unchangedKept(fresh = [], old = []) {
  const known = new Map(old.map((task) => [task.number, task]));
  const same = (/** @type {Json} */ task) =>
    JSON.stringify(known.get(task.number)) === JSON.stringify(task);
  return fresh.map((task) => (same(task) ? /** @type {Json} */ (known.get(task.number)) : task));
}
