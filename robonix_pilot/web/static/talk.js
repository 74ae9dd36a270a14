// The conversation: each task with its plan, its reply and its verdict; and the box to type in.

import { button, byId, drawList, empty, html, row, setText } from "./dom.js";
import { act, chosen, toast } from "./link.js";
import { record } from "./microphone.js";
import { badge, outcomeOf, wordsFor } from "./words.js";

/** @typedef {import("./dom.js").Json} Json */

/** A result is often JSON, which reads better without its punctuation. @param {string} detail */
function plainly(detail) {
  try {
    const short = JSON.parse(detail, (_, value) =>
      typeof value === "number" ? Number(value.toFixed(2)) : value,
    );
    if (short?.constructor !== Object) return detail;
    const shown = (/** @type {unknown} */ value) =>
      typeof value === "string" ? value : JSON.stringify(value);
    return Object.entries(short)
      .map(([key, value]) => (key === "message" ? shown(value) : `${key} ${shown(value)}`))
      .join(" · ");
  } catch {
    return detail;
  }
}

/** @param {Json} record */
function drawCall({ call, state, detail = "" }) {
  const { code, ...rest } = JSON.parse(call.arguments_json ?? "{}");
  const isProgram = typeof code === "string";
  const given = Object.entries(isProgram ? rest : { ...rest, code })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const current = Number(/^line (\d+):/.exec(detail)?.[1]);
  const lines = isProgram ? code.split("\n") : [];
  return html(
    "li",
    { class: wordsFor(state)[1] },
    row(
      html("code", {}, `${call.name}(${given.join(", ")})`),
      plainly(detail).slice(0, 400),
      badge(wordsFor(state)),
    ),
    isProgram &&
      html(
        "pre",
        {},
        ...lines.map((line, at) => html(at + 1 === current ? "mark" : "span", {}, `${line}\n`)),
      ),
  );
}

/** @param {Json[]} calls */
export const drawCalls = (calls) =>
  html("ol", { class: "calls", "aria-label": "Plan" }, ...calls.map(drawCall));

/** @param {Json} task */
function drawApproval({ waiting_call: { call } }) {
  const decide = (/** @type {boolean} */ allow) => act("Approve", { call_id: call.call_id, allow });
  return row(
    `May the robot call ${call.name}?`,
    "",
    button("Refuse", () => decide(false)),
    button("Allow", () => decide(true), { class: "primary" }),
  );
}

/** @param {Json} task */
function drawTask(task) {
  const asks = task.waiting_for === "WAIT_ANSWER";
  const reply = asks ? task.message : task.reply;
  return html(
    "li",
    { class: "task" },
    task.text && html("p", { class: "asked" }, task.text),
    html(
      "div",
      { class: "card" },
      task.calls && drawCalls(task.calls),
      reply && html("p", { class: "reply" }, reply),
      task.waiting_for === "WAIT_APPROVAL"
        ? drawApproval(task)
        : row("", task.message === reply ? "" : (task.message ?? ""), badge(outcomeOf(task))),
    ),
  );
}

/** @param {Json} status */
export function drawConversation(status) {
  const list = byId("tasks");
  const [count, atEnd] = [
    list.querySelectorAll(".task").length,
    list.scrollHeight - list.scrollTop - list.clientHeight < 80,
  ];
  /** @type {Json[]} */
  const tasks = [...(status.tasks ?? [])];
  tasks.sort((one, other) => (one.started ?? Infinity) - (other.started ?? Infinity));
  drawList(list, tasks, drawTask, empty("No task yet. Type one below, such as “Where are you?”"));
  if (atEnd || tasks.length !== count || status.state === "STATE_WAITING_INPUT")
    list.scrollTop = list.scrollHeight;
  const front = status.front ?? {};
  const settled = front.verdict || front.state === "STATE_WAITING_INPUT";
  setText(
    byId("announce"),
    settled ? [outcomeOf(front)[0], front.message, front.reply].filter(Boolean).join(". ") : "",
  );
  byId("text").placeholder =
    front.waiting_for === "WAIT_ANSWER" ? "Your answer" : "Tell the robot what to do";
}

/** An answer goes to the session that asks. @param {Json} task */
function submit(task) {
  const front = chosen()?.status.front;
  return act("Submit", {
    ...task,
    session_id: front?.waiting_for === "WAIT_ANSWER" ? front.session_id : "",
  });
}

export function startComposer() {
  const box = byId("text");
  byId("composer").addEventListener("submit", async (/** @type {Event} */ event) => {
    event.preventDefault();
    const text = box.value.trim();
    box.value = "";
    if (text && !(await submit({ text }))) box.value ||= text;
  });

  const speak = byId("speak");
  /** @type {(() => void) | undefined} */
  let finish;
  speak.addEventListener("click", async () => {
    if (finish) return finish();
    const ended = new Promise((resolve) => (finish = () => resolve(undefined)));
    Object.assign(speak, { ariaPressed: "true", textContent: "Done" });
    try {
      await submit({ audio: await record(ended), spoken: true });
    } catch (error) {
      toast(`The microphone cannot be used: ${/** @type {Error} */ (error).message}`, "bad");
    }
    finish = undefined;
    Object.assign(speak, { ariaPressed: "false", textContent: "Speak" });
  });
}
