// What went wrong? The journal's tasks, newest first.

import { language, t } from "../language.js";
import { Badge, Details, Empty, Fetched, Kept, Search } from "../parts/basics.js";
import { aboutTask, TaskBody, titleOf } from "../parts/task.js";
import { useRemote } from "../remote.js";
import { unchangedKept } from "../turns.js";
import { html, useState } from "../ui.js";

/** @typedef {import("../ui.js").Json} Json */

const PAGE = 30;

/**
 * The newest page is read again, and joined to the older ones that are here.
 * @param {import("../remote.js").Ask} ask @param {Json} filter @param {number} wanted @param {Json} [last]
 */
async function load(ask, filter, wanted, last) {
  const query = JSON.stringify(filter);
  /** @type {Json[]} */
  const old = last?.query === query ? last.tasks : [];
  const page = await ask("ReadHistory", { ...filter, last: PAGE });
  let [tasks, more] = [unchangedKept(page.tasks, old.slice(0, PAGE)), page.more];
  const joint = old.findIndex((task) => task.number === tasks.at(-1)?.number);
  if (more && joint >= 0 && joint < old.length - 1)
    [tasks, more] = [[...tasks, ...old.slice(joint + 1)], last?.more];
  while (more && tasks.length < wanted) {
    const older = await ask("ReadHistory", { ...filter, last: PAGE, before: tasks.at(-1)?.number });
    [tasks, more] = [[...tasks, ...(older.tasks ?? [])], older.more];
  }
  return { query, tasks, more };
}

/** @param {Json} props */
function Row({ task }) {
  const summary = html`<div class="wide">
      <b>${titleOf(task)}</b><small>${aboutTask(task)}</small>
    </div>
    <${Badge} label=${task.label} />`;
  return html`<li>
    <${Details} kind="unfolding task" summary=${summary}
      ><${TaskBody} task=${task} withPictures
    /><//>
  </li>`;
}

/** @param {Json} props */
export function History({ pilot, active }) {
  const [filter, setFilter] = useState({ search: "", only_failures: false });
  const [wanted, setWanted] = useState(PAGE);
  const change = (/** @type {Json} */ part) => (setFilter({ ...filter, ...part }), setWanted(PAGE));
  const when = JSON.stringify([filter, wanted, pilot.status.last?.number]);
  const remote = useRemote(pilot, "history", (ask, last) => load(ask, filter, wanted, last), {
    period: 15_000,
    when,
    active,
  });
  /** @type {Json} */
  const { tasks = [], more, query } = remote.data ?? {};
  const isCurrent = query === JSON.stringify(filter);
  const none = filter.search.trim()
    ? t("No task has these words.")
    : filter.only_failures
      ? t("No task has failed.")
      : t("No task yet.");
  return html`<div class="card">
    <header>
      <${Search}
        label=${t("Search the history")}
        value=${filter.search}
        onChange=${(/** @type {string} */ search) => change({ search })}
      />
      <button
        aria-pressed=${filter.only_failures}
        onClick=${() => change({ only_failures: !filter.only_failures })}
      >
        ${t("Only failures")}
      </button>
    </header>
    <${Fetched} remote=${remote} pilot=${pilot}>
      <${Kept} on=${[tasks, language, isCurrent]}>
        <ul id="past" class="rows" aria-busy=${!isCurrent}>
          ${tasks.map((/** @type {Json} */ task) => html`<${Kept} key=${task.number} on=${[task, language]}><${Row} task=${task} /><//>`)}
        </ul>
      <//>
      ${isCurrent && !tasks.length && html`<${Empty}>${none}<//>`}
      ${isCurrent && more && html`<button class="older" onClick=${() => setWanted(tasks.length + PAGE)}>${t("Show older tasks")}</button>`}
    <//>
  </div>`;
}
