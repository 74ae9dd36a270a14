// Buttons that decide something. One gesture decides one thing: a double tap or a held key counts
// once, even if another button has come under the finger. STOP is never one of these.

import { html } from "./dom.js";

const PAUSE_MS = 600;
const QUESTION_MS = 10_000;
let pause = 0;

/** @param {boolean} paused */
function mark(paused) {
  for (const node of document.querySelectorAll(".decides")) node.ariaDisabled = String(paused);
}

/** For a moment, nothing can be decided. */
export function pauseDecisions() {
  clearTimeout(pause);
  pause = setTimeout(() => ((pause = 0), mark(false)), PAUSE_MS);
  mark(true);
}

/** @param {HTMLElement} node @param {() => unknown} [decide] none for a form's button */
export function deciding(node, decide) {
  node.classList.add("decides");
  node.ariaDisabled = String(Boolean(pause));
  node.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
  node.addEventListener("click", (event) => {
    const tooSoon = Boolean(pause) || event.detail > 1;
    pauseDecisions();
    if (tooSoon) event.preventDefault();
    else decide?.();
  });
  return node;
}

/** @param {string} text @param {() => unknown} decide @param {import("./dom.js").Json} more */
export const decision = (text, decide, more = {}) =>
  deciding(html("button", { type: "button", ...more }, text), decide);

/** It acts on a second press, since a dialog would cover STOP. @param {HTMLElement} node @param {() => unknown} act */
export function askTwice(node, act) {
  const text = node.textContent;
  /** @type {AbortController | undefined} */
  let question;
  const dropQuestion = () => {
    question?.abort();
    question = undefined;
    node.textContent = text;
  };
  return deciding(node, () => {
    if (question) return (dropQuestion(), act());
    const { signal } = (question = new AbortController());
    // It keeps its size, so that nothing else comes under the finger.
    Object.assign(node.style, {
      minWidth: `${node.offsetWidth}px`,
      minHeight: `${node.offsetHeight}px`,
    });
    node.textContent = "Sure?";
    node.addEventListener("blur", dropQuestion, { signal });
    // Safari gives a button no focus, and so no blur.
    addEventListener("click", (event) => event.target === node || dropQuestion(), { signal });
    setTimeout(() => signal.aborted || dropQuestion(), QUESTION_MS);
  });
}
