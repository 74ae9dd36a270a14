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
/** @type {WeakSet<OwnStop>} those that the console's server has had */
const handedOver = new WeakSet();
let [timer, attempts, underWay] = [0, 0, 0];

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

/** @param {string} key @param {OwnStop} stop @param {import("./link.js").Stop} [answer] */
function takeAnswer(key, stop, answer) {
  stop.message = answer ? "" : "this console does not serve that pilot";
  if (!answer) return;
  handedOver.add(stop);
  if (answer.phase === "open" || own.get(key) !== stop) return;
  forget(key);
  if (state.linkLost && answer.phase !== "withdrawn") {
    const ok = answer.phase === "confirmed";
    toast({ ok, text: ok ? t("Stopped") : t("Stop unconfirmed") }, key);
  }
}

/** In one request, or the last robot's stop would wait for a connection. @param {[string, OwnStop][]} stops */
async function send(stops) {
  const patience = attempts++ < CONNECTIONS ? FIRST_PATIENCE_MS : LATER_PATIENCE_MS;
  const requests = stops.map(([key, { sender, made }]) => {
    const age_s = Math.max(0, Math.floor((Date.now() - made) / 1000));
    return [key, { sender, age_s }];
  });
  underWay += 1;
  try {
    const answers = await ask("Stop", Object.fromEntries(requests), { patience, until: [] });
    for (const [key, stop] of stops) takeAnswer(key, stop, answers[key]);
  } catch (error) {
    for (const [, stop] of stops) stop.message = /** @type {Error} */ (error).message;
  }
  underWay -= 1;
  state.onChange();
}

const openStops = () => [...own].filter(([, stop]) => stop.phase === "open");

/** @param {[string, OwnStop]} entry */
const serverRepeats = ([key, stop]) =>
  handedOver.has(stop) && !state.linkLost && state.pilots.get(key)?.stop?.phase === "open";

/** It goes on for as long as any stop is open. @param {boolean} isNew so it goes out in any case */
function repeat(isNew = false) {
  clearTimeout(timer);
  const ofAll = own.get(EVERY);
  if (ofAll?.phase === "open" && state.pilots.size) {
    forget(EVERY);
    for (const key of state.pilots.keys()) own.set(key, { ...ofAll });
  }
  for (const [key, stop] of openStops()) {
    if (Date.now() - stop.shown > LAPSE_MS) stop.phase = "lapsed";
    else stop.shown = Date.now();
    store(key, stop);
  }
  const due = openStops().filter((entry) => entry[0] !== EVERY && !serverRepeats(entry));
  if (isNew) attempts = 0;
  if (due.length && (isNew || underWay < CONNECTIONS)) send(due);
  if (openStops().length) timer = setTimeout(repeat, REPEAT_MS);
  state.onChange();
}

/** @param {string[]} keys */
function stop(keys) {
  pageEvents.dispatchEvent(new Event("stop"));
  sender.stops += 1;
  const now = Date.now();
  for (const key of keys) {
    const message = key === EVERY ? "the console has not listed its pilots" : "";
    own.set(key, { phase: "open", message, made: now, shown: now, sender: { ...sender } });
  }
  repeat(true);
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
      if (name.startsWith(STORED)) own.set(name.slice(STORED.length), JSON.parse(stored));
    }
  });
  repeat();
}
