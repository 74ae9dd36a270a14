// What the operator asks for, and what came of it.

import { t } from "./language.js";
import { ask, nameOf, pageEvents, sender, state, Unanswered } from "./link.js";

/** @typedef {import("./ui.js").Json} Json */
/**
 * @typedef {object} Outcome
 * @property {boolean} ok
 * @property {string} text in the pilot's words, or already in the page's
 * @property {string} [detail]
 * @property {boolean} [unanswered] so it may have been done all the same
 * @property {boolean} [queued] a task that has to wait
 */

const TOAST_MS = 6000;
let timer = 0;

/** @type {(Outcome & {who: string}) | undefined} */
export let toasted;

/** A failure stays until it is dismissed. @param {Outcome} [outcome] @param {string} key of its pilot */
export function toast(outcome, key = state.chosen) {
  const who = key && state.pilots.size > 1 ? nameOf(key) : "";
  toasted = outcome?.text ? { ...outcome, who } : undefined;
  clearTimeout(timer);
  if (outcome?.ok) timer = setTimeout(() => toast(), TOAST_MS);
  state.onChange();
}

/** @param {unknown} thrown @returns {Outcome} */
export function failure(thrown) {
  const { message, cause } = /** @type {Error} */ (thrown);
  return {
    ok: false,
    text: message,
    detail: String(cause ?? ""),
    unanswered: thrown instanceof Unanswered,
  };
}

/** @param {string} method @param {Json} request @returns {Promise<Outcome>} */
export async function attempt(method, request = {}, key = state.chosen) {
  try {
    const whole = method === "Submit" ? { ...request, sender } : request;
    const reply = await ask(method, whole, { key, until: ["stop"] });
    const result = reply.finished?.result;
    if (method === "Approve" && !reply.taken && !reply.stop) {
      return { ok: false, text: t("Your decision came late: that step no longer waits.") };
    }
    // The pilot has the task from an earlier attempt, whose answer was lost.
    if (result?.error_code === "ERROR_CODE_DUPLICATE") return { ok: true, text: "" };
    const queued = reply.accepted?.admission === "ADMISSION_QUEUED";
    return {
      ok: !result || Boolean(result.succeeded),
      text: result?.message ?? reply.message ?? "",
      queued,
    };
  } catch (error) {
    return failure(error);
  } finally {
    pageEvents.dispatchEvent(new Event("acted"));
  }
}

/** For a button that has no room for the outcome beside it. @param {string} method @param {Json} request */
export async function act(method, request = {}, key = state.chosen) {
  const outcome = await attempt(method, request, key);
  toast(outcome, key);
  return outcome.ok;
}
