// The frame of the page. All that it shows is drawn from `state`, and from what the views fetch.

import { toast, toasted } from "./acting.js";
import { pageTitle } from "./attention.js";
import { followLanguage, later, t } from "./language.js";
import { chosen, connect, mayCommand, pageEvents, show, state } from "./link.js";
import { Contained, Empty, Icon, IconButton, Kept, Said } from "./parts/basics.js";
import { Composer } from "./parts/composer.js";
import { FleetBar, Header, SignIn } from "./parts/header.js";
import { Notices } from "./parts/notices.js";
import { Requests } from "./parts/requests.js";
import { resumeStops, stopAll } from "./stops.js";
import { useTurns } from "./turns.js";
import { html, render, useRef } from "./ui.js";
import { Actions } from "./views/actions.js";
import { Fleet } from "./views/fleet.js";
import { History } from "./views/history.js";
import { MapView } from "./views/map.js";
import { Queue } from "./views/queue.js";
import { Talk } from "./views/talk.js";

/** @typedef {import("./ui.js").Json} Json */

/** @type {Record<string, string>} */
const TABS = {
  talk: later("Tasks"),
  map: later("Map"),
  queue: later("Queue"),
  actions: later("Actions"),
  history: later("History"),
  fleet: later("Fleet"),
};
const VIEWS = { map: MapView, queue: Queue, actions: Actions, history: History };
const DRAW_EVERY_MS = 80; // at most
const desk = matchMedia("(min-width: 900px)");

const isFleet = () => state.pilots.size > (chosen() ? 1 : 0);

/** On a desk the tasks are always in view. */
function currentView() {
  const known = Object.hasOwn(TABS, state.view) && (state.view !== "fleet" || isFleet());
  const view = known ? state.view : "talk";
  return view === "talk" && desk.matches ? "map" : view;
}

/** @param {Json} props */
function Tabs({ view }) {
  const tabs = Object.keys(TABS).filter(
    (name) => (name !== "fleet" || isFleet()) && (name !== "talk" || !desk.matches),
  );
  const queued = chosen()?.status.queue_length;
  return html`<nav aria-label=${t("Views")}>
    ${tabs.map(
      (name) =>
        html`<button
          key=${name}
          aria-label=${t(TABS[name])}
          aria-current=${name === view}
          onClick=${() => show(name)}
        >
          <${Icon} name=${name} /><span>${t(TABS[name])}</span>
          ${name === "queue" && queued && html`<i>${queued > 99 ? "99+" : queued}</i>`}
        </button>`,
    )}
  </nav>`;
}

const Toast = () =>
  toasted &&
  html`<div id="toast">
    <${Said} outcome=${toasted} lead=${toasted.who && `${toasted.who}:`} />
    <${IconButton} icon="close" label=${t("Close")} onClick=${() => toast()} />
  </div>`;

/** A view that was opened stays, so that nothing in it resets. Another robot gets new ones. @param {Json} props */
function Robot({ pilot, view }) {
  const { turns, remote } = useTurns(pilot);
  const opened = useRef(new Set()).current.add(view);
  const panel = (/** @type {[string, unknown]} */ [name, View]) => {
    const active = name === view;
    return html`<section
      key=${name}
      id=${name}
      class="view"
      hidden=${!active}
      aria-label=${t(TABS[name])}
    >
      <${Kept} on=${[active && {}]}
        ><${Contained}><${View} ...${{ pilot, turns, active }} /><//
      ><//>
    </section>`;
  };
  return html`<${Contained}><${Talk} ...${{ pilot, turns, remote }} /><//>
    ${Object.entries(VIEWS)
      .filter(([name]) => opened.has(name))
      .map(panel)}
    <div id="dock">
      <${Toast} />
      <${Contained}><${Requests} pilot=${pilot} /><//>
      ${mayCommand() && html`<${Contained}><${Composer} pilot=${pilot} /><//>`}
      ${pilot.you?.viewer && html`<p id="viewer">${t("You are a viewer: you can watch, and stop.")}</p>`}
    </div>`;
}

function Main() {
  const [pilot, view] = [chosen(), currentView()];
  return html`<main data-view=${view} class=${pilot?.live ? "" : "lost"} hidden=${state.signedOut}>
    <${Tabs} view=${view} />
    ${
      pilot && !pilot.refused
        ? html`<${Robot} key=${pilot.key} pilot=${pilot} view=${view} />`
        : html`<section id="tasks">
            <${Empty}>${t("Nothing has come from this robot yet.")}<//>
          </section>`
    }
    ${
      view === "fleet" &&
      html`<section id="fleet" class="view" aria-label=${t("Fleet")}>
        <${Contained}><${Fleet} /><//>
      </section>`
    }
  </main>`;
}

const Page = () =>
  html`<${Header} />
    ${isFleet() && html`<${FleetBar} room=${desk.matches ? 4 : 1} />`}
    <${Contained}><${Notices} room=${desk.matches ? 2 : 1} /><//>
    ${state.signedOut && html`<${SignIn} />`}
    <${Contained}><${Main} /><//>`;

let [timer, drawn] = [0, 0];

function draw() {
  [timer, drawn] = [0, performance.now()];
  followLanguage();
  render(html`<${Page} />`, document.body);
  if (document.title !== pageTitle()) document.title = pageTitle();
}

addEventListener(
  "keydown",
  (event) => event.key === "Escape" && !event.repeat && !event.isComposing && stopAll(),
  true,
);
state.onChange = () => void (timer ||= setTimeout(draw, drawn + DRAW_EVERY_MS - performance.now()));
// The name at the top must never lag behind the robot that STOP stops.
pageEvents.addEventListener("choose", () => queueMicrotask(draw));
desk.addEventListener("change", state.onChange);
setInterval(state.onChange, 1000); // ages go on
resumeStops();
connect();
draw();
