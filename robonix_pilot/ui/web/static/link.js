// The pilots' state, as the console's server tells it, and requests to them.

import { byId } from "./dom.js";

/** @typedef {import("./dom.js").Json} Json */
/**
 * @typedef {object} Pilot
 * @property {string} key what stands for it in URLs
 * @property {string} name no other pilot of the console has it
 * @property {string} [ownName] which others may have too
 * @property {Json} status the last that was heard
 * @property {number} heard when that was last known to be true, or 0
 * @property {boolean} live it is true now
 * @property {string} lost why the server cannot reach it, or nothing
 * @property {Stop} [stop] as the server knows it
 * @property {Record<string, {at: number, data: Json}>} views the last data of each
 */
/** @typedef {{phase: string, message: string, made: number}} Stop */

const SILENCE_MS = 1400;
const RETRY_MS = 500;
const PATIENCE_MS = 20_000;
const WRONG_TOKEN = 4401;
const TOAST_MS = 8000;

export const state = {
  /** @type {Map<string, Pilot>} by key; empty until the server has answered */
  pilots: new Map(),
  chosen: new URLSearchParams(location.search).get("pilot") ?? "",
  linkLost: false,
  signedOut: false,
  onChange: () => {},
};

/**
 * Fires "stop" when the page makes one, "stopped" when the chosen pilot has had one from anybody,
 * and "choose" when another pilot is chosen.
 */
export const pageEvents = new EventTarget();

/** With it, the pilot keeps this page's tasks and stops in order. See Sender in control.proto. */
export const sender = { id: crypto.getRandomValues(new Uint32Array(4)).join("-"), stops: 0 };

export const chosen = () => state.pilots.get(state.chosen);

/** @param {string} key */
export const nameOf = (key) => state.pilots.get(key)?.name ?? key;

/** A reload, a bookmark or a second device then shows the same. @param {string} name @param {string} value */
export function keepInUrl(name, value) {
  const url = new URL(location.href);
  url.searchParams.set(name, value);
  history.replaceState(null, "", url);
}

/** @param {string} key */
export function choose(key) {
  if (key === state.chosen) return;
  state.chosen = key;
  keepInUrl("pilot", key);
  pageEvents.dispatchEvent(new Event("choose"));
}

const token = () => sessionStorage.getItem("token") ?? "";

/** Pilots of one name get their port, or else their whole key. */
function tellApart() {
  const pilots = [...state.pilots.values()];
  const portOf = (/** @type {Pilot} */ { key }) => key.split(":").at(-1);
  for (const pilot of pilots) {
    const alike = pilots.filter((other) => other.ownName === pilot.ownName);
    const mark = new Set(alike.map(portOf)).size === alike.length ? portOf(pilot) : pilot.key;
    pilot.name = `${pilot.ownName}${alike.length > 1 ? ` (${mark})` : ""}`;
  }
}

/** @param {Json} news @param {boolean} first it then lists all, and perhaps others than before */
function takeIn({ now, pilots }, first) {
  const onOurClock = (/** @type {number} */ seconds) => Date.now() - (now - seconds) * 1000;
  const known = state.pilots;
  if (first) state.pilots = new Map();
  for (const { key, name, live, lost, status, heard, stop } of pilots) {
    const pilot = known.get(key) ?? /** @type {Pilot} */ ({ key, status: {}, heard: 0, views: {} });
    if (status && key === state.chosen && pilot.heard && status.stops !== pilot.status.stops) {
      pageEvents.dispatchEvent(new Event("stopped"));
    }
    Object.assign(pilot, { live, lost, status: status ?? pilot.status });
    if (status || !pilot.ownName) pilot.ownName = name;
    if (heard) pilot.heard = onOurClock(heard);
    pilot.stop = stop ? { ...stop, made: onOurClock(stop.made) } : undefined;
    state.pilots.set(key, pilot);
  }
  for (const pilot of state.pilots.values()) if (pilot.live) pilot.heard = Date.now();
  if (!pilots.length) return;
  tellApart();
  state.linkLost = state.signedOut = false;
  // Only the operator changes a choice: STOP must not come to mean another robot.
  if (!state.chosen) choose(pilots[0].key);
  state.onChange();
}

export function connect() {
  const socket = new WebSocket(new URL("live", location.href).href.replace(/^http/, "ws"));
  let silence = 0;
  let first = true;
  /** @param {number} [code] */
  const giveUp = (code) => {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = null;
    socket.close();
    state.signedOut = code === WRONG_TOKEN;
    state.linkLost = !state.signedOut;
    for (const pilot of state.pilots.values()) pilot.live = false;
    state.onChange();
    if (!state.signedOut) setTimeout(connect, RETRY_MS);
  };
  silence = setTimeout(giveUp, 4 * SILENCE_MS);
  socket.onopen = () => socket.send(token());
  socket.onclose = (event) => giveUp(event.code);
  socket.onmessage = (event) => {
    clearTimeout(silence);
    silence = setTimeout(giveUp, SILENCE_MS);
    takeIn(JSON.parse(event.data), first);
    first = false;
  };
}

/** A request that the page itself has given up. */
export class BrokenOff extends Error {}

/**
 * Throws an Error with the cause.
 * @param {string} method @param {Json} request
 * @param {{key?: string, patience?: number, until?: string[]}} options `until` names page events
 * @returns {Promise<Json>}
 */
export async function ask(method, request = {}, options = {}) {
  const { key = state.chosen, patience = PATIENCE_MS, until = ["stop", "choose"] } = options;
  const ending = new AbortController();
  const { signal } = ending;
  const silent = new Error("the console's server does not answer");
  const timer = setTimeout(() => ending.abort(silent), patience);
  // A browser has few connections to a server, and a stop must find one of them free.
  const breakOff = () => ending.abort(new BrokenOff("A stop came before the answer."));
  for (const name of until) pageEvents.addEventListener(name, breakOff, { signal });
  const fail = () => Promise.reject(signal.reason ?? silent);
  try {
    const response = await fetch(`api/${encodeURIComponent(key)}/${method}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: `Bearer ${token()}` },
      body: JSON.stringify(request),
      priority: method === "Stop" ? "high" : "low",
      signal,
    }).catch(fail);
    const body = await response.text().catch(fail);
    if (response.status === 401) throw new Error("this page is signed out");
    if (!response.ok) throw new Error(body);
    return JSON.parse(body);
  } finally {
    clearTimeout(timer);
    ending.abort();
  }
}

let toastTimer = 0;

/** @param {string} text @param {string} tone @param {string} key of the pilot that it is about */
export function toast(text, tone = "", key = state.chosen) {
  const who = key && state.pilots.size > 1 ? `${nameOf(key)}: ` : "";
  const className = `notice ${tone}`;
  Object.assign(byId("toast"), { textContent: who + text, hidden: !text, className });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}

/** Does what the operator asked, and shows the outcome. False if it failed. @param {string} method @param {Json} request */
export async function act(method, request = {}, key = state.chosen) {
  try {
    const whole = method === "Submit" ? { ...request, sender } : request;
    const reply = await ask(method, whole, { key, until: ["stop"] });
    const result = reply.finished?.result;
    const failed = Boolean(result && !result.succeeded) || (method === "Approve" && !reply.taken);
    toast(result?.message ?? reply.message ?? "", failed ? "bad" : "", key);
    return !failed;
  } catch (error) {
    toast(/** @type {Error} */ (error).message, "bad", key);
    return false;
  }
}
