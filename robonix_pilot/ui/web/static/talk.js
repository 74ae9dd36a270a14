// The conversation: each task with its plan, its reply and its verdict; and the box to type in.

import { deciding, decision, pauseDecisions } from "./decisions.js";
import { byId, drawList, empty, html, row, setText, unheard } from "./dom.js";
import { act, chosen, pageEvents, state, toast } from "./link.js";
import { record, samplesOf } from "./microphone.js";
import { badge, wordsFor } from "./words.js";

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
function drawCall({ call, state: callState, detail = "" }) {
  const { code, ...rest } = JSON.parse(call.arguments_json ?? "{}");
  const isProgram = typeof code === "string";
  const given = Object.entries(isProgram ? rest : { ...rest, code })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const current = Number(/^line (\d+):/.exec(detail)?.[1]);
  const lines = isProgram ? code.split("\n") : [];
  return html(
    "li",
    { class: wordsFor(callState)[1] },
    row(
      html("code", {}, `${call.name}(${given.join(", ")})`),
      plainly(detail).slice(0, 400),
      badge(wordsFor(callState)),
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

let awaitingApproval = "";

/** @param {Json} task */
function drawApproval({ waiting_call: { call } }) {
  const decide = (/** @type {boolean} */ allow) => act("Approve", { call_id: call.call_id, allow });
  return row(
    `May the robot call ${call.name}?`,
    "",
    decision("Refuse", () => decide(false)),
    decision("Allow", () => decide(true), { class: "primary" }),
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
        : row("", task.cause === reply ? "" : task.cause, badge(task.label)),
    ),
  );
}

/** A tap that was meant for something else must not land on a new Allow. @param {Json[]} tasks */
function pauseForNewApprovals(tasks) {
  const waiting = tasks.filter((task) => task.waiting_for === "WAIT_APPROVAL");
  const ids = waiting.map((task) => task.waiting_call.call.call_id).join();
  if (ids && ids !== awaitingApproval) pauseDecisions();
  awaitingApproval = ids;
}

/** @param {Json} [heard] the chosen pilot's status */
export function drawConversation(heard) {
  const status = heard ?? {};
  const list = byId("tasks");
  const [count, atEnd] = [
    list.querySelectorAll(".task").length,
    list.scrollHeight - list.scrollTop - list.clientHeight < 80,
  ];
  /** @type {Json[]} */
  const tasks = [...(status.tasks ?? [])];
  tasks.sort((one, other) => (one.started ?? Infinity) - (other.started ?? Infinity));
  pauseForNewApprovals(tasks);
  const none = heard ? empty("No task yet. Type one below, such as “Where are you?”") : unheard();
  drawList(list, tasks, drawTask, none);
  if (atEnd || tasks.length !== count || status.state === "STATE_WAITING_INPUT")
    list.scrollTop = list.scrollHeight;
  const front = status.front ?? {};
  const settled = front.verdict || front.state === "STATE_WAITING_INPUT";
  setText(
    byId("announce"),
    settled ? [front.label[0], front.cause, front.reply].filter(Boolean).join(". ") : "",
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

/** @typedef {{send: () => void, drop: () => void}} Recording */

/** @type {Recording | undefined} */
let recording;

/** @param {Recording | undefined} now */
function setRecording(now) {
  recording = now;
  byId("speak").ariaPressed = String(Boolean(now));
  setText(byId("speak"), now ? "Done" : "Speak");
  byId("discard").hidden = !now;
  byId("send").hidden = Boolean(now);
}

/** Only Done sends a recording, and only to the robot that it was begun for. */
async function speak() {
  let wanted = true;
  const ended = new Promise((send) => {
    const drop = () => ((wanted = false), send(undefined));
    setRecording({ send: () => send(undefined), drop });
  });
  const mine = recording;
  try {
    const onFull = () => toast("The recording is full. Press Done to send it.", "warn");
    const sound = await record(ended, onFull);
    const audio = wanted && (await samplesOf(sound));
    if (wanted) submit({ audio, spoken: true });
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    if (wanted) toast(`The microphone cannot be used: ${message}`, "bad");
  }
  if (recording === mine) setRecording(undefined);
}

function dropRecording() {
  if (!recording) return;
  recording.drop();
  setRecording(undefined);
  toast("The recording was discarded.");
}

export function startComposer() {
  const box = byId("text");
  byId("composer").addEventListener("submit", async (/** @type {Event} */ event) => {
    event.preventDefault();
    const [text, key] = [box.value.trim(), state.chosen];
    box.value = "";
    if (text && !(await submit({ text })) && key === state.chosen) box.value ||= text;
  });
  deciding(byId("speak"), () => (recording ? recording.send() : speak()));
  byId("discard").addEventListener("click", () => (dropRecording(), pauseDecisions()));
  for (const name of ["stop", "stopped", "choose"])
    pageEvents.addEventListener(name, dropRecording);
}
