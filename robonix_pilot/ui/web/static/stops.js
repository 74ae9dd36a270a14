// This page's stops. Each is repeated until its pilot has answered, also after a reload.
// The console's server repeats it towards the pilot, and shows it to every other page.

import { act, toast } from "./acting.js";
import { t } from "./language.js";
import { ask, pageEvents, sender, state } from "./link.js";

/**
 * @typedef {import("./link.js").Stop & {sender: typeof sender, shown: number}} OwnStop
 * `shown` is when a page last showed it as open.
 */

const EVERY = ""; // stands for the pilots of a server that has not listed them yet
const STORED = "stop:";
const REPEAT_MS = 250;
// A browser keeps this many connections, and after a change of network all of them may be dead.
// So attempts overlap, and the first are given up soon. The later ones allow for a slow link.
const CONNECTIONS = 6;
const [FIRST_PATIENCE_MS, LATER_PATIENCE_MS] = [1000, 4000];
const LAPSE_MS = 300_000; // a page that was closed or asleep for longer surprises nobody with it

/** @type {Map<string, OwnStop>} by the pilot's key */
const own = new Map();

/** A browser that stores nothing must still stop. @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch (error) {
    console.warn("An open stop will not outlast a reload:", error);
  }
}

/** @param {string} key @param {OwnStop} stop */
const store = (key, stop) =>
  withStorage((storage) => storage.setItem(STORED + key, JSON.stringify(stop)));

/** @param {string} key */
function forget(key) {
  const made = own.get(key)?.made;
  own.delete(key);
  withStorage((storage) => {
    // Another tab may have stored a later one.
    if (JSON.parse(storage.getItem(STORED + key) ?? "{}").made === made) {
      storage.removeItem(STORED + key);
    }
  });
}

/** @param {string} key @param {OwnStop} stop @param {number} patience @returns {Promise<boolean>} the server has it */
async function send(key, stop, patience) {
  const age_s = Math.max(0, Math.floor((Date.now() - stop.made) / 1000));
  try {
    const answer = await ask("Stop", { sender: stop.sender, age_s }, { key, patience, until: [] });
    stop.message = "";
    if (answer.phase !== "open" && own.get(key) === stop) {
      forget(key);
      if (state.linkLost && answer.phase !== "withdrawn") {
        const ok = answer.phase === "confirmed";
        toast({ ok, text: ok ? t("Stopped") : t("Stop unconfirmed") }, key);
      }
    }
    return true;
  } catch (error) {
    stop.message = /** @type {Error} */ (error).message;
    return false;
  }
}

/** @param {string} key @param {OwnStop} stop */
async function repeat(key, stop) {
  own.set(key, stop);
  let [attempts, underWay, handedOver] = [0, 0, false];
  while (own.get(key) === stop && stop.phase === "open") {
    if (Date.now() - stop.shown > LAPSE_MS) stop.phase = "lapsed";
    else stop.shown = Date.now();
    store(key, stop);
    state.onChange();
    if (stop.phase === "lapsed") return;
    const serverRepeats = !state.linkLost && state.pilots.get(key)?.stop?.phase === "open";
    if (key === EVERY && state.pilots.size) {
      forget(key);
      for (const one of state.pilots.keys()) repeat(one, { ...stop });
    } else if (key !== EVERY && !(handedOver && serverRepeats) && underWay < CONNECTIONS) {
      underWay += 1;
      send(key, stop, attempts++ < CONNECTIONS ? FIRST_PATIENCE_MS : LATER_PATIENCE_MS).then(
        (taken) => {
          underWay -= 1;
          handedOver ||= taken;
          state.onChange();
        },
      );
    }
    await new Promise((resolve) => setTimeout(resolve, REPEAT_MS));
  }
}

/** @param {string[]} keys */
function stop(keys) {
  pageEvents.dispatchEvent(new Event("stop"));
  sender.stops += 1;
  const now = Date.now();
  for (const key of keys) {
    const message = key === EVERY ? "the console has not listed its pilots" : "";
    repeat(key, { phase: "open", message, made: now, shown: now, sender: { ...sender } });
  }
}

export const stopChosen = () => stop([state.chosen || EVERY]);

export function stopAll() {
  const known = [...state.pilots.values()].filter((one) => !one.refused).map((one) => one.key);
  const others = state.pilots.size ? known : [EVERY];
  stop([...new Set([state.chosen || (others[0] ?? EVERY), ...others])]);
}

/** Gives up the stops that this pilot has not answered. @param {string} key */
export function withdraw(key) {
  forget(key);
  state.onChange();
  if (state.pilots.has(key)) act("WithdrawStops", {}, key);
}

/** The newest that is known of this pilot's stop, from this page or another. @param {string} key */
export function stopOf(key) {
  const [ours, servers] = [own.get(key), state.pilots.get(key)?.stop];
  if (servers?.phase === "open") return servers;
  return ours ?? servers;
}

/** @param {string} key */
export const hasOwnStop = (key) => own.has(key);

/** Also those that the server does not list. */
export const keysWithStops = () => [...new Set([...state.pilots.keys(), ...own.keys()])];

export function resumeStops() {
  withStorage((storage) => {
    for (const [name, stored] of Object.entries(storage)) {
      if (name.startsWith(STORED)) repeat(name.slice(STORED.length), JSON.parse(stored));
    }
  });
}
