// The robot's routines and capabilities, each with a form.

import { act } from "../acting.js";
import { AskTwice, Decide } from "../decisions.js";
import { t } from "../language.js";
import { mayCommand } from "../link.js";
import { Details, Empty, Fetched, Search } from "../parts/basics.js";
import { Fields, valueOf } from "../parts/form.js";
import { useStarting } from "../parts/starting.js";
import { useRemote } from "../remote.js";
import { html, useMemo, useState } from "../ui.js";
import { parsed, plain, spaced, titled } from "../words.js";

/** @typedef {import("../ui.js").Json} Json */

const SHOWN = 60;
const SEARCH_FROM = 12;

/** The pilot's own tools are for planners. @param {import("../link.js").Pilot} pilot @param {boolean} active */
export function useCapabilities(pilot, active) {
  const remote = useRemote(pilot, "capabilities", (ask) => ask("ListCapabilities"), {
    period: 10_000,
    active,
  });
  /** @type {Json[]} */
  const all = remote.data?.capabilities ?? [];
  return { remote, capabilities: all.filter((one) => !one.builtin && !one.routine) };
}

/** @param {Json} props */
function Form({ kind, action, pilot, turns }) {
  const [held, setHeld] = useState({});
  const { start, shown, refuse } = useStarting(pilot, turns);
  const schema = useMemo(() => parsed(action.schema_json) ?? {}, [action.schema_json]);
  const onSubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    try {
      start(kind, action.name, valueOf(schema, held) ?? {});
    } catch (error) {
      refuse({ ok: false, text: t("A field needs JSON."), detail: String(error) });
    }
  };
  const forget = () => act("ManageRoutines", { forget: action.name });
  return html`${
    mayCommand() &&
    html`<form onSubmit=${onSubmit}>
      <${Fields} schema=${schema} held=${held} set=${setHeld} />
      <div class="buttons">
        ${action.saved && html`<${AskTwice} act=${forget}>${t("Forget")}<//>`}
        <${Decide} class="primary">${t("Run")}<//>
      </div>
    </form>`
  }
  ${shown}
  ${(action.program || action.task) && html`<${Details} summary=${t("What it does")}><pre>${action.program ?? action.task}</pre><//>`}`;
}

/** @param {Json} props */
function Rows({ actions, ...more }) {
  const row = (/** @type {Json} */ action) => {
    const trigger = [
      action.trigger && `${t("Trigger")}: ${action.trigger}`,
      plain(action.last ?? ""),
    ];
    const summary = html`<div class="wide">
      <b>${titled(action.name)}</b><small>${action.description}</small>
      ${action.trigger && html`<small class="trigger">${trigger.filter(Boolean).join(" · ")}</small>`}
    </div>`;
    return html`<li key=${action.name}>
      <${Details} kind="unfolding" summary=${summary}><${Form} action=${action} ...${more} /><//>
    </li>`;
  };
  return html`<ul class="rows">
      ${actions.slice(0, SHOWN).map(row)}
    </ul>
    ${actions.length > SHOWN && html`<${Empty}>${t("And {n} more.", { n: actions.length - SHOWN })}<//>`}`;
}

/** @param {Json} props */
export function Actions({ pilot, turns, active }) {
  const [search, setSearch] = useState("");
  const { remote, capabilities } = useCapabilities(pilot, active);
  const { triggers_paused: paused, last } = pilot.status;
  const listed = useRemote(pilot, "routines", (ask) => ask("ListRoutines"), {
    period: 5000,
    when: last?.number,
    active,
  });
  /** @type {Json[]} */
  const routines = listed.data?.routines ?? [];
  const words = search.toLowerCase().split(/\s+/);
  const fits = (/** @type {Json} */ one) =>
    words.every((word) =>
      `${spaced(one.name)} ${one.description}`.toLowerCase().includes(spaced(word)),
    );
  /** @param {string} kind @param {Json[]} all */
  const rows = (kind, all) => {
    const actions = all.filter(fits);
    const none = all.length ? t("Nothing has these words.") : t("This robot has none.");
    return actions.length
      ? html`<${Rows} ...${{ kind, actions, pilot, turns }} />`
      : html`<${Empty}>${none}<//>`;
  };
  const hasTriggers = paused || routines.some((one) => one.trigger) || listed.data?.scheduled;
  const toggle = () => act("ManageRoutines", { paused: !paused });
  return html`
    ${routines.length + capabilities.length > SEARCH_FROM && html`<${Search} label=${t("Search the actions")} value=${search} onChange=${setSearch} />`}
    <div id="routines" class="card">
      <header>
        <h2 class="wide">${t("Routines")}</h2>
        ${hasTriggers && mayCommand() && html`<${Decide} act=${toggle}>${paused ? t("Turn triggers on") : t("Turn triggers off")}<//>`}
      </header>
      <${Fetched} remote=${listed} pilot=${pilot}>${rows("routine", routines)}<//>
    </div>
    <div id="capabilities" class="card">
      <header><h2>${t("Skills")}</h2></header>
      <${Fetched} remote=${remote} pilot=${pilot}
        >${rows(
          "call",
          capabilities.filter((one) => !one.read_only),
        )}<//
      >
    </div>
    <div id="readings" class="card">
      <header><h2>${t("Readings")}</h2></header>
      <${Fetched} remote=${remote} pilot=${pilot}
        >${rows(
          "call",
          capabilities.filter((one) => one.read_only),
        )}<//
      >
    </div>
  `;
}
