// Data that a view keeps fetching from the chosen pilot. Each pilot keeps its own, with its age.

import { failure } from "./acting.js";
import { ask, BrokenOff, pageEvents, state } from "./link.js";
import { useEffect, useRef } from "./ui.js";

/** @typedef {import("./ui.js").Json} Json */
/** @typedef {(method: string, request?: Json) => Promise<Json>} Ask */
/** @typedef {{data?: Json, at?: number, error?: import("./acting.js").Outcome}} Remote */

const RETRY_MS = 1000;
const AT_ONCE = 3; // a browser has six connections, and a stop must find some of them free
let underWay = 0;
/** @type {(() => void)[]} */
const waiting = [];

/** @param {string} key @returns {Ask} */
const askerOf = (key) => async (method, request) => {
  if (underWay >= AT_ONCE) await new Promise((go) => waiting.push(() => go(undefined)));
  else underWay += 1;
  try {
    return await ask(method, request, { key });
  } finally {
    const next = waiting.shift();
    if (next) next();
    else underWay -= 1;
  }
};

/**
 * It fetches after each period, after each act of the operator, and when `when` changes.
 * @param {import("./link.js").Pilot} pilot @param {string} name
 * @param {(ask: Ask, last?: Json) => Promise<Json>} load
 * @param {{period: number, when?: string, active?: boolean}} options
 */
export function useRemote(pilot, name, load, { period, when = "", active = true }) {
  const remote = (pilot.views[name] ??= {});
  const latest = useRef({ load, period, wake: () => {} });
  Object.assign(latest.current, { load, period });
  useEffect(() => latest.current.wake(), [when]);
  const fetches = active && pilot.live;
  useEffect(
    () => (fetches ? keepFetching(pilot.key, remote, latest.current) : undefined),
    [remote, fetches],
  );
  return remote;
}

/**
 * One request at a time. Returns what ends it.
 * @param {string} key @param {Remote} remote
 * @param {{load: (ask: Ask, last?: Json) => Promise<Json>, period: number, wake: () => void}} how
 */
function keepFetching(key, remote, how) {
  const ending = new AbortController();
  const { signal } = ending;
  let [timer, busy, again] = [0, false, false];
  const run = async () => {
    clearTimeout(timer);
    again = busy;
    if (busy || signal.aborted || document.hidden) return;
    busy = true;
    let pause = how.period;
    try {
      const data = await how.load(askerOf(key), remote.data);
      if (!signal.aborted) Object.assign(remote, { data, at: Date.now(), error: undefined });
    } catch (error) {
      if (!(error instanceof BrokenOff || signal.aborted)) remote.error = failure(error);
      [pause, again] = [RETRY_MS, false];
    }
    busy = false;
    state.onChange();
    timer = setTimeout(run, again ? 100 : pause);
  };
  how.wake = run;
  pageEvents.addEventListener("acted", run, { signal });
  document.addEventListener("visibilitychange", run, { signal });
  run();
  return () => (ending.abort(), clearTimeout(timer));
}
