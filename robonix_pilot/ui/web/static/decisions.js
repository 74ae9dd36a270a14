// Buttons that decide something. One gesture decides one thing: a double tap or a held key counts
// once, even if another button has come under the finger. STOP is never one of these.

import { t } from "./language.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "./ui.js";

/** @typedef {import("./ui.js").Json} Json */

const PAUSE_MS = 600;
const QUESTION_MS = 10_000;
let pause = 0;

/** At once, and not at the next drawing. @param {boolean} paused */
function mark(paused) {
  for (const node of document.querySelectorAll("[data-decides]"))
    node.ariaDisabled = String(paused);
}

/** For a moment, nothing can be decided. */
export function pauseDecisions() {
  clearTimeout(pause);
  pause = setTimeout(() => ((pause = 0), mark(false)), PAUSE_MS);
  mark(true);
}

/** Without `act` it submits its form. @param {Json} props */
export function Decide({ act, children, ...more }) {
  const node = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(
    () => void node.current?.setAttribute("aria-disabled", String(Boolean(pause))),
    [],
  );
  const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  const onClick = (/** @type {MouseEvent} */ event) => {
    const tooSoon = Boolean(pause) || event.detail > 1;
    pauseDecisions();
    if (tooSoon) event.preventDefault();
    else act?.(event);
  };
  const type = act ? "button" : "submit";
  return html`<button ref=${node} data-decides ...${{ type, onClick, onKeyDown, ...more }}>
    ${children}
  </button>`;
}

/** It acts on a second press, since a dialog would cover STOP. @param {Json} props */
export function AskTwice({ act, children, ...more }) {
  const [asking, setAsking] = useState(/** @type {Json | undefined} */ (undefined));
  useEffect(() => {
    if (!asking) return;
    const ending = new AbortController();
    const { signal } = ending;
    const drop = () => setAsking(undefined);
    asking.node.addEventListener("blur", drop, { signal });
    // Safari gives a button no focus, and so no blur.
    addEventListener("click", (event) => event.target === asking.node || drop(), { signal });
    const timer = setTimeout(drop, QUESTION_MS);
    return () => (ending.abort(), clearTimeout(timer));
  }, [asking]);
  const press = (/** @type {Json} */ { currentTarget: node }) => {
    // It keeps its size, so that nothing else comes under the finger.
    const size = { minWidth: `${node.offsetWidth}px`, minHeight: `${node.offsetHeight}px` };
    setAsking(asking ? undefined : { node, size });
    if (asking) act();
  };
  return html`<${Decide} act=${press} style=${asking?.size} ...${more}
    >${asking ? t("Sure?") : children}<//
  >`;
}
