// The frame of the page: STOP, the state, the fleet and the choice of view.

import { pauseDecisions } from "./decisions.js";
import { byId, drawList, html, setText } from "./dom.js";
import {
  BrokenOff,
  choose,
  chosen,
  connect,
  keepInUrl,
  nameOf,
  pageEvents,
  state,
  toast,
} from "./link.js";
import { capabilitiesView, historyView, routinesView, startLists } from "./lists.js";
import { mapView, startMap } from "./map.js";
import { queueView } from "./queue.js";
import { drawNotices } from "./notices.js";
import { resumeStops, stopAll, stopChosen } from "./stops.js";
import { drawConversation, startComposer } from "./talk.js";
import { stateOf } from "./words.js";

/** @typedef {import("./dom.js").Json} Json */
/**
 * @typedef {object} View It draws only what was fetched from the chosen pilot.
 * @property {number} period in milliseconds
 * @property {(last?: Json) => Promise<Json>} fetch
 * @property {(data?: Json) => void} draw with no data if the pilot has given none
 */

/** @type {Map<string, View>} */
const VIEWS = new Map([
  ["queue", queueView],
  ["map", mapView],
  ["call", capabilitiesView],
  ["routines", routinesView],
  ["history", historyView],
]);
const OVERDUE_MS = 4000;
const desk = matchMedia("(min-width: 801px)");
const tabs = [...document.querySelectorAll("nav button")].map(
  (tab) => /** @type {HTMLElement} */ (tab),
);
let view = "talk";
let timer = 0;
// One at a time: a browser has few connections.
let refreshing = false;
let refreshAgain = false;

const drawView = () => VIEWS.get(view)?.draw(chosen()?.views[view]?.data);

async function refresh() {
  refreshAgain = refreshing;
  if (refreshing) return;
  clearTimeout(timer);
  const [name, shown, pilot] = [view, VIEWS.get(view), chosen()];
  refreshing = true;
  try {
    if (shown && pilot?.live && !document.hidden) {
      const data = await shown.fetch(pilot.views[name]?.data);
      pilot.views[name] = { at: Date.now(), data };
      drawView();
    }
  } catch (error) {
    if (pilot?.live && !(error instanceof BrokenOff)) {
      toast(/** @type {Error} */ (error).message, "bad", pilot.key);
    }
  }
  refreshing = false;
  const period = shown && pilot?.live ? shown.period : 200;
  timer = setTimeout(refresh, refreshAgain ? 0 : period);
}

/** @param {string} wanted */
function show(wanted) {
  view = tabs.some((tab) => tab.dataset.view === wanted) ? wanted : "talk";
  if (view === "talk" && desk.matches) view = "map";
  keepInUrl("view", view);
  document.body.dataset.view = view;
  for (const tab of tabs) tab.ariaCurrent = String(tab.dataset.view === view);
  for (const section of byId("side").children) section.hidden = section.id !== view;
  drawView();
  draw();
  byId("tasks").scrollTop = byId("tasks").scrollHeight;
  refresh();
}

/** When the oldest data on the page was true, or 0 if all is fresh. */
function staleSince() {
  const pilot = chosen();
  if (!pilot || state.signedOut) return 0;
  const fetched = pilot.views[view]?.at ?? Infinity;
  if (!pilot.live) return Math.min(pilot.heard, fetched);
  return Date.now() - fetched > (VIEWS.get(view)?.period ?? 0) + OVERDUE_MS ? fetched : 0;
}

function drawFleet() {
  const cards = [...state.pilots.values()].map(({ key, name, status, live }) => ({
    key,
    name,
    words: stateOf(key),
    task: live ? status.front?.text?.slice(0, 80) : "",
    current: key === state.chosen,
  }));
  drawList(byId("pilots"), cards, ({ key, name, words: [text, tone], task, current }) => {
    const onclick = () => {
      choose(key);
      pauseDecisions();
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
  const [pilot, name] = [chosen(), nameOf(state.chosen) || "Robonix Pilot"];
  const [text, tone] = stateOf(state.chosen);
  setText(byId("name"), name);
  setText(byId("state"), text);
  byId("state").className = `state ${tone}`;
  document.title = `${text} · ${name}`;
  document.body.classList.toggle("lost", !pilot?.live);
  byId("login").hidden = !state.signedOut;

  const others = state.pilots.size - (pilot ? 1 : 0);
  for (const node of [byId("stop-all"), tabs[tabs.length - 1]]) node.hidden = !others;
  drawNotices(staleSince());
  drawConversation(pilot?.heard ? pilot.status : undefined);
  drawFleet();
}

byId("stop").addEventListener("click", stopChosen);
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
pageEvents.addEventListener("choose", () => {
  // A row that looks the same for two robots must not keep what was typed or opened in it.
  for (const list of document.querySelectorAll("#tasks, .rows, #call-form")) list.replaceChildren();
  drawView();
});

let frame = 0;
state.onChange = () => (frame ||= setTimeout(() => ((frame = 0), draw()), 16));
setInterval(() => drawNotices(staleSince()), 1000);
resumeStops();
startComposer();
startMap();
startLists(refresh);
connect();
show(new URLSearchParams(location.search).get("view") ?? "talk");
