// The top of the page: STOP, the robot's state, who else needs attention, and who is signed in.

import { pilotsInNeed, stateOf } from "../attention.js";
import { pauseDecisions } from "../decisions.js";
import { language, LANGUAGES, pickLanguage, t } from "../language.js";
import { choose, chosen, hasToken, nameOf, show, signIn, state } from "../link.js";
import { stopAll, stopChosen } from "../stops.js";
import { html, useEffect, useRef, useState } from "../ui.js";
import { Contained, Icon, Said } from "./basics.js";

/** @typedef {import("../ui.js").Json} Json */

/** @param {string} key */
export function goTo(key) {
  choose(key);
  pauseDecisions();
  show("talk");
}

function Who() {
  const [words, tone] = stateOf(state.chosen);
  return html`<h1 id="name">${nameOf(state.chosen) || "Robonix Pilot"}</h1>
    <p id="state" class="state ${tone}" role="status">${t(words)}</p>`;
}

function Account() {
  const menu = useRef(/** @type {HTMLDetailsElement | null} */ (null));
  const close = () => menu.current?.removeAttribute("open");
  useEffect(() => {
    const onClick = (/** @type {Json} */ event) => menu.current?.contains(event.target) || close();
    addEventListener("click", onClick);
    return () => removeEventListener("click", onClick);
  }, []);
  const you = state.signedOut ? undefined : chosen()?.you;
  const role = you?.viewer ? t("Viewer") : t("Operator");
  return html`<details id="account" ref=${menu}>
    <summary aria-label=${t("Account and language")}>
      <${Icon} name="person" /><span>${you?.name}</span>
    </summary>
    <div class="card">
      ${you && html`<p><b>${you.name || role}</b>${you.name && html`<small>${role}</small>`}</p>`}
      <label
        >${t("Language")}
        <select
          value=${language}
          onChange=${(/** @type {Json} */ event) => pickLanguage(event.currentTarget.value)}
        >
          ${Object.entries(LANGUAGES).map(([code, name]) => html`<option value=${code}>${name}</option>`)}
        </select>
      </label>
      ${hasToken() && html`<button onClick=${() => (close(), signIn(""))}>${t("Sign out")}</button>`}
    </div>
  </details>`;
}

const Esc = () => html`<kbd aria-hidden="true">Esc</kbd>`;

/** STOP comes first, for the keyboard. */
export const Header = () =>
  html`<header id="top">
    <button id="stop" class="stop" onClick=${stopChosen}>
      ${t("STOP")}${state.pilots.size < 2 && html`<${Esc} />`}
    </button>
    <img src="icon.svg" alt="" width="36" height="36" />
    <div class="wide">
      <${Contained}><${Who} /><//>
    </div>
    <${Contained}><${Account} /><//>
  </header>`;

/** @param {Json} props */
function Needs({ room }) {
  const needs = pilotsInNeed().filter(({ pilot }) => pilot.key !== state.chosen);
  if (state.linkLost || state.signedOut) return null;
  if (!needs.length) return html`<small>${t("No other robot needs you.")}</small>`;
  return html`${needs
    .slice(0, room)
    .map(
      ({ pilot, label: [words, tone] }) =>
        html`<button key=${pilot.key} class="chip ${tone}" onClick=${() => goTo(pilot.key)}>
          <b>${pilot.name}</b><span>${t(words)}</span>
        </button>`,
    )}
  ${needs.length > room && html`<button class="chip more" onClick=${() => show("fleet")}>+${needs.length - room}</button>`}`;
}

/** @param {Json} props */
export const FleetBar = ({ room }) =>
  html`<div id="fleet-bar">
    <div id="needs" class="wide" aria-live="polite">
      <${Contained}><${Needs} room=${room} /><//>
    </div>
    <button id="stop-all" class="stop outline" aria-keyshortcuts="Escape" onClick=${stopAll}>
      ${t("Stop all")}<${Esc} />
    </button>
  </div>`;

export function SignIn() {
  const [token, setToken] = useState("");
  const onSubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    signIn(token.trim());
  };
  const text = {
    wrong: t("This token is wrong, or no longer valid."),
    unchecked: t("No robot answers, so the token cannot be checked. Trying again."),
  }[state.tokenProblem];
  return html`<form id="login" class="card" onSubmit=${onSubmit}>
    <h2>${t("Sign in")}</h2>
    <label
      >${t("Token")}
      <input
        type="password"
        autocomplete="current-password"
        required
        value=${token}
        onInput=${(/** @type {Json} */ event) => setToken(event.currentTarget.value)}
      />
    </label>
    <${Said} outcome=${{ ok: false, text }} />
    <button class="primary">${t("Sign in")}</button>
  </form>`;
}
