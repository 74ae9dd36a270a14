// The views of capabilities, routines and past tasks.

import { askTwice, deciding, decision } from "./decisions.js";
import { byId, dateOf, drawList, empty, html, row, setText, unheard } from "./dom.js";
import { argumentsForm } from "./form.js";
import { act, ask } from "./link.js";
import { drawCalls } from "./talk.js";
import { badge } from "./words.js";

/** @typedef {import("./dom.js").Json} Json */
/** @typedef {import("./main.js").View} View */

const SESSION = "console"; // so that a call does not have to wait for the conversation
/** @type {Json[] | undefined} */
let capabilities;
let paused = false;

/** @param {"call" | "routine"} kind @param {Json} what @param {string} verb */
const formFor = (kind, { name, schema_json }, verb) =>
  argumentsForm(schema_json, verb, (arguments_json) =>
    act("Submit", {
      [kind]: { name, arguments_json },
      session_id: SESSION,
      when_busy: "WHEN_BUSY_REJECT",
    }),
  );

function drawCallForm() {
  const picked = (capabilities ?? []).filter(({ name }) => name === byId("capability").value);
  const draw = (/** @type {Json} */ one) =>
    html(
      "div",
      {},
      html("label", {}, html("small", {}, one.description)),
      formFor("call", one, "Call"),
    );
  const none = capabilities ? empty("This pilot offers no capability.", "p") : unheard("p");
  drawList(byId("call-form"), picked, draw, none);
}

/** @param {Json} [listed] */
function drawCapabilities(listed) {
  capabilities = listed && (listed.capabilities ?? []);
  capabilities?.sort((one, other) => Number(Boolean(one.builtin)) - Number(Boolean(other.builtin)));
  drawList(
    byId("capability"),
    (capabilities ?? []).map(({ name }) => name),
    (name) => html("option", {}, name),
  );
  drawCallForm();
}

/** @param {Json} one */
function drawRoutine(one) {
  if (one.due) {
    return html(
      "li",
      {},
      row(
        one.text,
        dateOf(one.due),
        decision("Cancel", () => act("ManageRoutines", { cancel: one.id })),
      ),
    );
  }
  const details = html(
    "details",
    {},
    html(
      "summary",
      {},
      html("strong", {}, one.name),
      " ",
      html("small", {}, [one.trigger, one.last].filter(Boolean).join(" · ")),
    ),
    html("p", {}, one.description),
    html("pre", {}, one.program ?? one.task),
    formFor("routine", one, "Run"),
    one.saved &&
      askTwice(html("button", {}, "Forget"), () => act("ManageRoutines", { forget: one.name })),
  );
  return html("li", {}, details);
}

/** @param {Json} [listed] */
function drawRoutines(listed) {
  const all = [...(listed?.routines ?? []), ...(listed?.scheduled ?? [])];
  paused = Boolean(listed?.paused);
  setText(byId("pause"), paused ? "Resume triggers" : "Pause triggers");
  byId("pause").hidden = !all.some((one) => one.trigger || one.due);
  drawList(
    byId("routine-list"),
    all,
    drawRoutine,
    listed ? empty("There are no routines. The setting routines_file adds them.") : unheard(),
  );
}

/** @param {Json} task */
function drawTaskRecord(task) {
  const more = html("div");
  const ontoggle = async () => {
    try {
      const { calls = [] } = await ask("GetTask", {
        task_id: task.turn_id,
        session_id: task.session_id,
      });
      more.replaceChildren(
        drawCalls(calls),
        html("p", {}, task.final_text),
        html("small", {}, task.message),
      );
    } catch (error) {
      more.replaceChildren(/** @type {Error} */ (error).message);
    }
  };
  const summary = html(
    "summary",
    { class: "row" },
    ...row(task.text ?? "A direct call", dateOf(task.accepted), badge(task.label)).children,
  );
  return html("li", {}, html("details", { ontoggle }, summary, more));
}

async function fetchHistory() {
  const search = byId("search").value.trim();
  return { search, ...(await ask("ListTasks", { search, last: 50 })) };
}

/** @param {Json} [found] */
function drawHistory(found) {
  /** @type {Json[]} */
  const tasks = found?.tasks ?? [];
  const none = found?.search ? "No task has these words." : "There is no task yet.";
  drawList(
    byId("past"),
    tasks.filter((task) => task.text || task.turn_id === task.task_id).reverse(),
    drawTaskRecord,
    found ? empty(none) : unheard(),
  );
}

/** @type {View} */
export const capabilitiesView = {
  period: 5000,
  fetch: () => ask("ListCapabilities"),
  draw: drawCapabilities,
};
/** @type {View} */
export const routinesView = { period: 1000, fetch: () => ask("ListRoutines"), draw: drawRoutines };
/** @type {View} */
export const historyView = { period: 5000, fetch: fetchHistory, draw: drawHistory };

/** @param {() => void} refresh */
export function startLists(refresh) {
  byId("capability").addEventListener("change", drawCallForm);
  byId("search").addEventListener("input", refresh);
  deciding(byId("pause"), () => act("ManageRoutines", { paused: !paused }).then(refresh));
}
