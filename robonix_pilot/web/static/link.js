// The pilots' state, as the console's server tells it, and requests to them.

import { byId } from "./dom.js";

/** @typedef {import("./dom.js").Json} Json */
/**
 * @typedef {object} Pilot
 * @property {number} id
 * @property {string} name
 * @property {Json} status the last that was heard
 * @property {string} lost why it cannot be reached, or nothing
 * @property {{phase: string, message: string}} [stop] of a stop that this page has sent
 */

const SILENCE_MS = 1400;
const RETRY_MS = 500;
const WRONG_TOKEN = 4401;
const TOAST_MS = 8000;

export const state = {
  /** @type {Pilot[]} by id */
  pilots: [],
  chosen: 0,
  linkLost: false,
  needsToken: false,
  onChange: () => {},
};

/** @returns {Pilot | undefined} */
export const chosen = () => state.pilots[state.chosen];

const token = () => sessionStorage.getItem("token") ?? "";

export function connect() {
  const socket = new WebSocket(new URL("live", location.href).href.replace(/^http/, "ws"));
  let silence = 0;
  /** @param {number} [code] */
  const giveUp = (code) => {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = null;
    socket.close();
    state.needsToken = code === WRONG_TOKEN;
    state.linkLost = !state.needsToken;
    state.onChange();
    if (!state.needsToken) setTimeout(connect, RETRY_MS);
  };
  silence = setTimeout(giveUp, 4 * SILENCE_MS);
  socket.onopen = () => socket.send(token());
  socket.onclose = (event) => giveUp(event.code);
  socket.onmessage = (event) => {
    clearTimeout(silence);
    silence = setTimeout(giveUp, SILENCE_MS);
    /** @type {Json[]} */
    const news = JSON.parse(event.data);
    for (const { id, name, status, lost } of news) {
      const pilot = (state.pilots[id] ??= { id, name, status: {}, lost: "" });
      Object.assign(pilot, { name, status: status ?? pilot.status, lost: lost ?? "" });
      if (pilot.stop?.phase === "stopped" && status?.state === "STATE_ACTIVE") delete pilot.stop;
    }
    if (news.length) {
      state.linkLost = state.needsToken = false;
      state.onChange();
    }
  };
}

/** Throws an Error with the cause. @param {string} method @param {Json} request @returns {Promise<Json>} */
export async function ask(method, request = {}, id = state.chosen) {
  const response = await fetch(`api/${id}/${method}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${token()}` },
    body: JSON.stringify(request),
    priority: method === "Stop" ? "high" : "low",
    signal: AbortSignal.timeout(method === "Stop" ? 30_000 : 20_000),
  }).catch(() => {
    throw new Error("the console's server does not answer");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

let toastTimer = 0;

/** @param {string} text @param {string} tone */
export function toast(text, tone = "") {
  Object.assign(byId("toast"), { textContent: text, hidden: !text, className: `notice ${tone}` });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}

/** Does what the operator asked, and shows the outcome. False if it failed. @param {string} method @param {Json} request */
export async function act(method, request = {}) {
  try {
    const reply = await ask(method, request);
    const result = reply.finished?.result;
    const failed = Boolean(result && !result.succeeded) || (method === "Approve" && !reply.taken);
    toast(result?.message ?? reply.message ?? "", failed ? "bad" : "");
    return !failed;
  } catch (error) {
    toast(/** @type {Error} */ (error).message, "bad");
    return false;
  }
}

/** "Stopped" is shown only once the pilot has confirmed it. @param {Pilot} pilot */
export async function stop(pilot) {
  const mine = (pilot.stop = { phase: "stopping", message: "" });
  const sent = ask("Stop", {}, pilot.id);
  state.onChange();
  try {
    const report = await sent;
    Object.assign(mine, {
      phase: report.confirmed ? "stopped" : "unconfirmed",
      message: report.message,
    });
  } catch (error) {
    Object.assign(mine, { phase: "unconfirmed", message: /** @type {Error} */ (error).message });
  }
  state.onChange();
}
