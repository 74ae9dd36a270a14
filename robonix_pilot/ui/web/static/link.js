// The pilots' state, as the console's server tells it, and requests to them.

import { ifStorable } from "./ui.js";

/** @typedef {import("./ui.js").Json} Json */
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
 * @property {boolean} refused it does not know this person
 * @property {string} robotSilent why no pose comes from its robot, or nothing
 * @property {{name: string, viewer: boolean}} [you]
 * @property {Record<string, import("./remote.js").Remote>} views the last data of each
 */
/** @typedef {{phase: string, message: string, made: number}} Stop */

const SILENCE_MS = 1400;
const RETRY_MS = 500;
const PATIENCE_MS = 20_000;
const [WRONG_TOKEN, UNCHECKED_TOKEN] = [4401, 4503];

export const state = {
  /** @type {Map<string, Pilot>} by key; empty until the server has answered */
  pilots: new Map(),
  chosen: new URLSearchParams(location.search).get("pilot") ?? "",
  linkLost: false,
  signedOut: false,
  /** Why the token that was given last has not been taken: wrong, or unchecked. */
  tokenProblem: "",
  view: new URLSearchParams(location.search).get("view") ?? "talk",
  onChange: () => {},
};

/**
 * Fires "stop" when the page makes one, "stopped" when the chosen pilot has had one from anybody,
 * "choose" when another pilot is chosen, and "acted" when the operator has changed something.
 */
export const pageEvents = new EventTarget();

export const newId = () =>
  [...crypto.getRandomValues(new Uint32Array(4))]
    .map((part) => part.toString(16).padStart(8, "0"))
    .join("");

/** With it, the pilot keeps this page's tasks and stops in order. See Sender in control.proto. */
export const sender = { id: newId(), stops: 0 };

export const chosen = () => state.pilots.get(state.chosen);

/** @param {string} key */
export const nameOf = (key) => state.pilots.get(key)?.name ?? key;

/** A reload, a bookmark or a second device then shows the same. @param {string} name @param {string} value */
function keepInUrl(name, value) {
  const url = new URL(location.href);
  url.searchParams.set(name, value);
  history.replaceState(null, "", url);
}

/** @param {string} key */
export function choose(key) {
  if (key === state.chosen) return;
  state.chosen = key;
  keepInUrl("pilot", key);
  if (socket?.readyState === WebSocket.OPEN) socket.send(key);
  pageEvents.dispatchEvent(new Event("choose"));
  state.onChange();
}

/** @param {string} view */
export function show(view) {
  keepInUrl("view", (state.view = view));
  state.onChange();
}

/** The pilot enforces it. The page only leaves out what would be refused. */
export const mayCommand = (pilot = chosen()) => Boolean(pilot?.you && !pilot.you.viewer);

let token = ifStorable(() => sessionStorage.getItem("token")) ?? "";
/** @type {WebSocket | undefined} */
let socket;
let hangUp = () => {};

export const hasToken = () => Boolean(token);

/** With no token, it signs out. Nothing of the last person's view stays. @param {string} given */
export function signIn(given) {
  token = given;
  ifStorable(() => sessionStorage.setItem("token", token));
  state.tokenProblem = "";
  if (!token) Object.assign(state, { pilots: new Map(), signedOut: true });
  connect();
  state.onChange();
}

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
  for (const { key, name, live, lost, status, heard, stop, you, refused, robot_silent } of pilots) {
    const pilot = known.get(key) ?? /** @type {Pilot} */ ({ key, status: {}, heard: 0, views: {} });
    if (status && key === state.chosen && pilot.heard && status.stops !== pilot.status.stops) {
      pageEvents.dispatchEvent(new Event("stopped"));
    }
    Object.assign(pilot, { live, lost, you, refused, robotSilent: robot_silent ?? "" });
    pilot.status = status ?? pilot.status;
    if (refused) Object.assign(pilot, { status: {}, views: {}, heard: 0 });
    if (status || !pilot.ownName) pilot.ownName = name;
    if (heard) pilot.heard = onOurClock(heard);
    pilot.stop = stop ? { ...stop, made: onOurClock(stop.made) } : undefined;
    state.pilots.set(key, pilot);
  }
  for (const pilot of state.pilots.values()) if (pilot.live) pilot.heard = Date.now();
  if (!pilots.length) return;
  tellApart();
  state.linkLost = state.signedOut = false;
  state.tokenProblem = "";
  // Only the operator changes a choice: STOP must not come to mean another robot.
  if (!state.chosen)
    choose((pilots.find((/** @type {Json} */ one) => !one.refused) ?? pilots[0]).key);
  state.onChange();
}

export function connect() {
  hangUp();
  const opened = (socket = new WebSocket(
    new URL("live", location.href).href.replace(/^http/, "ws"),
  ));
  let timer = 0;
  let first = true;
  hangUp = () => {
    clearTimeout(timer);
    opened.onopen = opened.onclose = opened.onmessage = null;
    opened.close();
  };
  /** @param {number} [code] */
  const giveUp = (code) => {
    hangUp();
    state.signedOut = code === WRONG_TOKEN || code === UNCHECKED_TOKEN;
    state.linkLost = !state.signedOut;
    state.tokenProblem = !(token && state.signedOut)
      ? ""
      : code === WRONG_TOKEN
        ? "wrong"
        : "unchecked";
    for (const pilot of state.pilots.values()) pilot.live = false;
    state.onChange();
    if (code !== WRONG_TOKEN) timer = setTimeout(connect, RETRY_MS);
  };
  timer = setTimeout(giveUp, 4 * SILENCE_MS);
  opened.onopen = () => [token, state.chosen].forEach((text) => opened.send(text));
  opened.onclose = (event) => giveUp(event.code);
  opened.onmessage = (event) => {
    clearTimeout(timer);
    timer = setTimeout(giveUp, SILENCE_MS);
    takeIn(JSON.parse(event.data), first);
    first = false;
  };
}

/** No answer came, so the request may or may not have arrived. Its `cause` has the details. */
export class Unanswered extends Error {}

/** A request that the page itself has given up. */
export class BrokenOff extends Unanswered {}

/**
 * Throws an Error with the cause. The request of "Stop" has one part for each pilot's key.
 * @param {string} method @param {Json} request
 * @param {{key?: string, patience?: number, until?: string[]}} options `until` names page events
 * @returns {Promise<Json>}
 */
export async function ask(method, request = {}, options = {}) {
  const { key = state.chosen, patience = PATIENCE_MS, until = ["stop", "choose"] } = options;
  const ending = new AbortController();
  const { signal } = ending;
  const silent = new Unanswered("the console's server does not answer");
  const timer = setTimeout(() => ending.abort(silent), patience);
  // A browser has few connections to a server, and a stop must find one of them free.
  const breakOff = () => ending.abort(new BrokenOff("a stop came before the answer"));
  for (const name of until) pageEvents.addEventListener(name, breakOff, { signal });
  const fail = () => Promise.reject(signal.reason ?? silent);
  const path = method === "Stop" ? method : `${encodeURIComponent(key)}/${method}`;
  try {
    const response = await fetch(`api/${path}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}` },
      body: JSON.stringify(request),
      priority: method === "Stop" ? "high" : "low",
      signal,
    }).catch(fail);
    const body = await response.text().catch(fail);
    if (response.status === 401) throw new Error("this page is signed out");
    if (response.status === 502) throw new Unanswered("the robot does not answer", { cause: body });
    if (!response.ok) throw new Error(body);
    return JSON.parse(body);
  } finally {
    clearTimeout(timer);
    ending.abort();
  }
}
