// What is it doing, and what comes next?

import { t } from "../language.js";
import { show } from "../link.js";
import { Badge, Empty, Fetched } from "../parts/basics.js";
import { labelOfTask, TaskCard } from "../parts/task.js";
import { keyOf } from "../turns.js";
import { html, useLayoutEffect, useRef } from "../ui.js";
import { labelOf, taskWords } from "../words.js";

/** @typedef {import("../ui.js").Json} Json */

const SHOWN_NEXT = 3;

/** @param {Json} props */
function Next({ status: { queue = [], queue_length = 0 }, turns }) {
  const open = new Set(turns.filter((/** @type {Json} */ task) => !task.finished).map(keyOf));
  /** @type {Json[]} */
  const next = queue
    .filter(
      (/** @type {Json} */ entry) =>
        !open.has(keyOf(entry)) && entry.state !== "QUEUE_STATE_RUNNING",
    )
    .slice(0, SHOWN_NEXT);
  const more = queue_length - open.size - next.length;
  if (!next.length) return null;
  return html`<button id="next" onClick=${() => show("queue")}>
    <b>${t("Next")}</b>
    ${next.map((entry) => html`<span class="line"><span class="wide">${taskWords(entry)}</span><${Badge} label=${labelOf(entry.state)} /></span>`)}
    ${more > 0 && html`<small>${t("And {n} more.", { n: more })}</small>`}
  </button>`;
}

/** It follows the newest, unless the operator has scrolled away. @param {Json} props */
export function Talk({ pilot, turns, remote }) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  const follows = useRef(true);
  const top = useRef(0);
  const follow = () => {
    if (follows.current && list.current) list.current.scrollTop = list.current.scrollHeight;
  };
  const onScroll = (
    /** @type {Json} */ { currentTarget: { scrollHeight, scrollTop, clientHeight } },
  ) => {
    if (scrollHeight - scrollTop - clientHeight < 40) follows.current = true;
    else if (scrollTop < top.current) follows.current = false;
    top.current = scrollTop;
  };
  useLayoutEffect(follow, [turns]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(follow);
    if (list.current) observer.observe(list.current);
    return () => observer.disconnect();
  }, []);
  const last = turns.findLast((/** @type {Json} */ task) => task.finished);
  const fetched = turns.length ? { ...remote, data: turns, at: remote.at ?? Date.now() } : remote;
  return html`<section
    id="tasks"
    ref=${list}
    tabindex="0"
    aria-label=${t("Tasks")}
    onScroll=${onScroll}
  >
    <${Fetched} remote=${fetched} pilot=${pilot}>
      ${remote.data?.more && html`<button class="link" onClick=${() => show("history")}>${t("Older tasks are in the history.")}</button>`}
      ${turns.map((/** @type {Json} */ task) => html`<${TaskCard} key=${keyOf(task)} task=${task} />`)}
      ${!turns.length && html`<${Empty}>${t("No task yet.")}<//>`}
      <${Next} status=${pilot.status} turns=${turns} />
    <//>
    <p class="unseen" aria-live="polite">
      ${last && `${t(labelOfTask(last)[0])}: ${taskWords(last)}`}
    </p>
  </section>`;
}
