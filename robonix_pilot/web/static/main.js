// The frame of the page: STOP, the state, the warnings, the fleet and the choice of view.

import { askTwice, button, byId, drawList, html, setText } from "./dom.js";
import { act, ask, chosen, connect, state, stop, toast } from "./link.js";
import { refreshCapabilities, refreshHistory, refreshRoutines, startLists } from "./lists.js";
import { refreshMap, startMap } from "./map.js";
import { drawConversation, startComposer } from "./talk.js";
import { stateOf } from "./words.js";

/** @typedef {import("./link.js").Pilot} Pilot */

/** @type {Record<string, [() => Promise<void>, number]>} how each view is refreshed, and how often */
const VIEWS = {
  map: [refreshMap, 400],
  call: [refreshCapabilities, 5000],
  routines: [refreshRoutines, 1000],
  history: [refreshHistory, 5000],
};
const desk = matchMedia("(min-width: 801px)");
const tabs = [...document.querySelectorAll("nav button")].map(
  (tab) => /** @type {HTMLElement} */ (tab),
);
let view = "talk";
let timer = 0;
// One at a time: a browser has few connections, and STOP must always find a free one.
let refreshing = false;
let refreshAgain = false;

async function refresh() {
  refreshAgain = refreshing;
  if (refreshing) return;
  clearTimeout(timer);
  const [update, period] = VIEWS[view] ?? [undefined, 1000];
  refreshing = true;
  if (update && !document.hidden && !state.linkLost && chosen() && !chosen()?.lost) {
    await update().catch(
      (/** @type {Error} */ error) => state.linkLost || toast(error.message, "bad"),
    );
  }
  refreshing = false;
  timer = setTimeout(refresh, refreshAgain ? 0 : period);
}

/** @param {string} wanted */
function show(wanted) {
  view = wanted === "talk" && desk.matches ? "map" : wanted;
  document.body.dataset.view = view;
  for (const tab of tabs) tab.ariaCurrent = String(tab.dataset.view === view);
  for (const section of byId("side").children) section.hidden = section.id !== view;
  byId("tasks").scrollTop = byId("tasks").scrollHeight;
  refresh();
}

/** Those of every pilot, since a robot that may still move matters whichever is shown. @param {Pilot} pilot */
function warningsOf({ id, name, status, stop }) {
  const who = state.pilots.length > 1 ? `${name}: ` : "";
  const warnings = [];
  if (stop?.phase === "unconfirmed" || status.unconfirmed) {
    const text = `${who}The stop is unconfirmed: the robot may still be moving. ${stop?.message ?? ""}`;
    warnings.push({ id, text, kind: "stop" });
  }
  if (status.triggers_paused && id === state.chosen) {
    warnings.push({
      id,
      text: `${who}Routines are paused, and will not start by themselves.`,
      kind: "paused",
    });
  }
  return warnings;
}

/** @param {number} id */
async function clearStop(id) {
  try {
    await ask("ClearStop", {}, id);
    delete state.pilots[id].stop;
    draw();
  } catch (error) {
    toast(/** @type {Error} */ (error).message, "bad");
  }
}

/** @param {{id: number, text: string, kind: string}} warning */
const drawWarning = ({ id, text, kind }) =>
  html(
    "div",
    { class: `notice ${kind === "stop" ? "bad" : "warn"}` },
    text,
    kind === "stop"
      ? askTwice(html("button", {}, "I see that it stands still"), () => clearStop(id))
      : button("Resume", () => act("ManageRoutines", { paused: false })),
  );

/** @param {Pilot[]} pilots */
function drawFleet(pilots) {
  const cards = pilots.map((pilot) => ({
    id: pilot.id,
    name: pilot.name,
    words: stateOf(pilot, state.linkLost),
    task: pilot.status.front?.text?.slice(0, 80),
    current: pilot.id === state.chosen,
  }));
  drawList(byId("pilots"), cards, ({ id, name, words: [text, tone], task, current }) => {
    const onclick = () => {
      state.chosen = id;
      draw();
      show("talk");
    };
    const parts = [
      html("strong", {}, name),
      html("span", { class: `state ${tone}` }, text),
      html("small", {}, task),
    ];
    return html(
      "li",
      {},
      html("button", { class: "card", "aria-current": current, onclick }, ...parts),
    );
  });
}

function draw() {
  const [pilot, pilots] = [chosen(), state.pilots.filter(Boolean)];
  const [text, tone] = pilot
    ? stateOf(pilot, state.linkLost)
    : [state.linkLost ? "No link" : "Connecting", ""];
  setText(byId("name"), pilot?.name ?? "Robonix Pilot");
  setText(byId("state"), text);
  byId("state").className = `state ${tone}`;
  document.title = `${text} · Robonix Pilot`;

  const lost = pilots.filter((one) => one.lost);
  const cause = state.linkLost
    ? "the console's server does not answer"
    : lost.length > 1
      ? `${lost.length} pilots do not answer`
      : lost[0]?.lost;
  setText(
    byId("lost"),
    cause
      ? `No link: ${cause}. The robot may be moving, and STOP may not reach it. Trying again.`
      : "",
  );
  byId("lost").hidden = !cause;
  document.body.classList.toggle("lost", Boolean(state.linkLost || pilot?.lost));
  byId("login").hidden = !state.needsToken;

  for (const node of [byId("stop-all"), tabs[tabs.length - 1]]) node.hidden = pilots.length < 2;
  drawList(byId("warnings"), pilots.flatMap(warningsOf), drawWarning);
  drawConversation(pilot?.status ?? {});
  drawFleet(pilots);
}

const stopAll = () => state.pilots.forEach(stop);
byId("stop").addEventListener("click", () => {
  const pilot = chosen();
  if (pilot) stop(pilot);
  else toast("The stop was not sent: there is no link to a pilot.", "bad");
});
byId("stop-all").addEventListener("click", stopAll);
addEventListener(
  "keydown",
  (event) => event.key === "Escape" && !event.repeat && !event.isComposing && stopAll(),
  true,
);

byId("login").addEventListener("submit", (/** @type {Event} */ event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("token").value = "";
  connect();
});
for (const tab of tabs) tab.addEventListener("click", () => show(tab.dataset.view ?? "talk"));
desk.addEventListener("change", () => show(view === "map" ? "talk" : view));

let frame = 0;
state.onChange = () => (frame ||= setTimeout(() => ((frame = 0), draw()), 16));
startComposer();
startMap();
startLists(refresh);
connect();
show("talk");
