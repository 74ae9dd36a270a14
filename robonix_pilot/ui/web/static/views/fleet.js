// Does any robot need me? The cards keep their order, so that none moves under a finger.

import { needOf, pilotsInNeed, stateOf } from "../attention.js";
import { agoOf, t } from "../language.js";
import { state } from "../link.js";
import { Empty } from "../parts/basics.js";
import { goTo } from "../parts/header.js";
import { html, useState } from "../ui.js";
import { taskWords } from "../words.js";

/** @typedef {import("../ui.js").Json} Json */

/** @param {import("../link.js").Pilot} pilot */
function doing({ live, heard, status: { tasks = [], last } }) {
  if (!live) return heard ? t("Last heard {ago}", { ago: agoOf(heard) }) : "";
  if (tasks.length) return taskWords(tasks.at(-1));
  return last ? `${t(last.label[0])}: ${taskWords(last)}` : t("No task yet.");
}

/** @param {Json} props */
function Card({ pilot }) {
  const [words, tone] = stateOf(pilot.key);
  const need = needOf(pilot)?.label;
  const waiting =
    pilot.live && (pilot.status.queue_length ?? 0) - (pilot.status.tasks?.length ?? 0);
  return html`<li>
    <button
      class="card ${need ? `needs ${need[1]}` : ""}"
      aria-current=${pilot.key === state.chosen}
      onClick=${() => goTo(pilot.key)}
    >
      <b>${pilot.name}</b>
      <span class="state ${tone}">${t(words)}</span>
      ${need && need[0] !== words && html`<span class="need">${t(need[0])}</span>`}
      <small>${doing(pilot)}</small>
      ${waiting > 0 && html`<small>${t("In the queue: {n}", { n: waiting })}</small>`}
    </button>
  </li>`;
}

export function Fleet() {
  const [onlyInNeed, setOnlyInNeed] = useState(false);
  const pilots = [...state.pilots.values()].filter((pilot) => !onlyInNeed || needOf(pilot));
  return html`<header>
      <h2 class="wide">
        ${t("{n} of {all} need attention", { n: pilotsInNeed().length, all: state.pilots.size })}
      </h2>
      <button aria-pressed=${onlyInNeed} onClick=${() => setOnlyInNeed(!onlyInNeed)}>
        ${t("Only these")}
      </button>
    </header>
    <ul id="pilots">
      ${pilots.map((pilot) => html`<${Card} key=${pilot.key} pilot=${pilot} />`)}
    </ul>
    ${!pilots.length && html`<${Empty}>${t("No robot needs you.")}<//>`}`;
}
