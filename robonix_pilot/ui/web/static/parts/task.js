// One card for a task: what was asked, its steps, who decided what, and how it ended.

import { act, failure } from "../acting.js";
import { AskTwice, Decide } from "../decisions.js";
import { language, spanOf, t, timeOf } from "../language.js";
import { ask, mayCommand } from "../link.js";
import { html, useEffect, useState } from "../ui.js";
import {
  callWords,
  isDirectCall,
  labelOf,
  parsed,
  plain,
  resultWords,
  taskWords,
} from "../words.js";
import { Badge, Details, Icon, Kept, Said } from "./basics.js";

/** @typedef {import("../ui.js").Json} Json */

const SHOWN_STEPS = 8;
const SHOWN_PICTURES = 8;
const FRAMES = ["run_program", "decline"]; // their steps and the reply say it all

/** @param {Json} task */
export const labelOfTask = (task) => (task.entry ? labelOf(task.entry.state) : task.label);

/** @param {Json} task */
export function aboutTask({ given_by, session_id, accepted, finished }) {
  const who = given_by || (session_id === "routines" && t("Trigger"));
  const took = finished - accepted >= 1 && spanOf(finished - accepted);
  return [who, accepted && timeOf(accepted), took].filter(Boolean).join(" · ");
}

/** @param {Json} remark @param {Json[]} calls */
function remarkWords({ kind, by, text, id }, calls) {
  const call = calls.find((record) => record.call.call_id === id)?.call;
  const values = { name: by || t("An operator"), text, step: call ? callWords(call) : "" };
  if (kind === "REMARK_KIND_SAID") return `${values.name}: ${text}`;
  if (kind === "REMARK_KIND_ALLOWED") return t("{name} allowed: {step}", values);
  if (kind === "REMARK_KIND_REFUSED") return t("{name} refused: {step}", values);
  return kind === "REMARK_KIND_CLEARED" ? t("{name} saw that the robot stands still", values) : "";
}

/**
 * A failure is repeated by each program around the call, by the reply and by the task's cause.
 * It is told once, at the innermost call.
 * @param {Json} task
 */
function story(task) {
  /** @type {Json[]} */
  const calls = task.calls ?? [];
  const direct = isDirectCall(task);
  const told = direct || !task.final_text ? [] : [plain(task.final_text)];
  /** @param {string} text */
  const once = (text = "") => {
    const words = resultWords(text);
    const repeats = (/** @type {string} */ one) =>
      words.toLowerCase().includes(one.slice(0, 60).toLowerCase());
    if (!words || told.some((one) => one === words || (one.length > 12 && repeats(one)))) return "";
    told.push(words);
    return words;
  };
  const steps = calls
    .toReversed()
    .map((record) => {
      const { name } = record.call;
      const ended = Boolean(record.finished);
      const isGood = record.state === "CALL_STATE_SUCCEEDED";
      const isFrame =
        Boolean(record.goal) || FRAMES.includes(name) || (direct && record === calls[0]);
      const hasSteps = isFrame && calls.length > 1;
      // Figures are for the planner, whose reply tells what they mean.
      const isData = !direct && parsed(record.detail) && !parsed(record.detail).message;
      const silent = isGood
        ? ["ask_user", "say", "schedule", "decline"].includes(name) || record.goal || isData
        : !ended && (hasSteps || record.goal);
      return {
        record,
        isFrame,
        detail: silent ? "" : once(record.detail),
        time: record.started || record.finished || Infinity,
      };
    })
    .reverse();
  const reply = direct ? "" : task.final_text;
  const asks =
    task.state === "STATE_WAITING_INPUT" || (!task.finished && task.state !== "STATE_STOPPING");
  return {
    steps,
    reply,
    cause: task.entry ? plain(task.entry.reason ?? "") : asks ? "" : once(task.cause),
  };
}

/** @param {Json} props */
function Step({ record, detail }) {
  const [words, tone] = labelOf(record.state);
  const plainly = ["good", "busy"].includes(tone);
  const note = [!plainly && t(words), detail].filter(Boolean).join(": ");
  return html`<li class="step ${tone}">
    <${Icon} name=${record.state === "CALL_STATE_CANCELLED" ? "minus" : tone} label=${t(words)} />
    <div>${callWords(record.call)} ${note && html`<small>${note}</small>`}</div>
  </li>`;
}

/** @param {Json} props */
function Steps({ task, steps }) {
  const remarks = (task.remarks ?? [])
    .map((/** @type {Json} */ one) => ({
      time: one.time,
      words: remarkWords(one, task.calls ?? []),
    }))
    .filter((/** @type {Json} */ one) => one.words);
  /** @type {Json[]} */
  const rows = steps.filter((/** @type {Json} */ step) => !step.isFrame);
  for (const remark of remarks) {
    const after = rows.findIndex((row) => row.record && row.time > remark.time);
    rows.splice(after < 0 ? rows.length : after, 0, remark);
  }
  const earlier =
    Math.max(0, rows.length - SHOWN_STEPS) + Math.max(0, (task.call_count ?? 0) - steps.length);
  const goal = steps.findLast((/** @type {Json} */ { record }) => record.goal && !record.finished);
  const hasBegun = rows.some((row) => row.record && !row.record.finished);
  /** @type {string[]} */
  const left = goal?.record.goal.steps_left?.slice(hasBegun ? 1 : 0) ?? [];
  if (!rows.length && !left.length) return null;
  return html`<ol class="steps" aria-label=${t("Steps")}>
    ${earlier > 0 && html`<li class="aside">${t("Earlier steps: {n}", { n: earlier })}</li>`}
    ${rows.slice(-SHOWN_STEPS).map((row) =>
      row.record
        ? html`<${Step} key=${row.record.call.call_id} ...${row} />`
        : html`<li key=${row.time} class="step remark">
            <${Icon} name="person" />
            <div>${row.words}</div>
          </li>`,
    )}
    ${left.slice(0, SHOWN_STEPS).map(
      (words) =>
        html`<li class="step quiet left">
          <${Icon} name="quiet" label=${t("Planned")} />
          <div>${plain(words.replace(/ \((.*)\)$/, ": $1"))}</div>
        </li>`,
    )}
    ${left.length > SHOWN_STEPS && html`<li class="aside">${t("Later steps: {n}", { n: left.length - SHOWN_STEPS })}</li>`}
  </ol>`;
}

/** The journal's pictures of this task. @param {Json} props */
export function Pictures({ task }) {
  /** @type {Json[]} */
  const shown = (task.remarks ?? []).filter(
    (/** @type {Json} */ one) => one.kind === "REMARK_KIND_PICTURE",
  );
  const byId = new Map(shown.map((one) => [one.id, one]));
  const ids = [...byId.keys()].slice(-SHOWN_PICTURES);
  const [found, setFound] = useState(/** @type {Json} */ ({}));
  useEffect(() => {
    if (ids.length)
      ask("GetStoredPictures", { ids }).then(setFound, (error) =>
        setFound({ error: failure(error) }),
      );
  }, [ids.join()]);
  if (!ids.length) return null;
  return html`<div class="pictures">
      ${found.pictures?.map(
        (/** @type {Json} */ { label: id, data }) =>
          byId.has(id) &&
          html`<figure key=${id}>
            <img src="data:image/jpeg;base64,${data}" alt=${byId.get(id)?.text} />
            <figcaption>${timeOf(byId.get(id)?.time)}</figcaption>
          </figure>`,
      )}
    </div>
    <${Said} outcome=${found.error} lead=${t("This cannot be shown.")} />
    ${found.missing && html`<small>${t("Older pictures were deleted to save room.")}</small>`}`;
}

/** As the journal has it. @param {Json} props */
function Original({ task }) {
  const calls = (task.calls ?? []).map((/** @type {Json} */ { call, state, detail }) => {
    const given = parsed(call.arguments_json)?.code ?? call.arguments_json;
    return `${call.name} ${given}\n  ${t(labelOf(state)[0])}${detail ? `: ${detail}` : ""}`;
  });
  const notices = (task.remarks ?? []).filter(
    (/** @type {Json} */ one) => one.kind === "REMARK_KIND_NOTICE",
  );
  const ids = t("Task {task}, session {session}", { task: task.task_id, session: task.session_id });
  const lines = [
    ...calls,
    ...notices.map((/** @type {Json} */ one) => one.text),
    task.message,
    ids,
  ];
  return html`<pre>${lines.filter(Boolean).join("\n")}</pre>`;
}

/** @param {Json} props */
export function TaskBody({ task, withPictures }) {
  const { steps, reply, cause } = story(task);
  const frames = steps.filter((step) => step.isFrame);
  const goals = frames.filter(({ record }) => record.goal);
  const [, tone] = labelOfTask(task);
  const thinks = task.waiting_for === "WAIT_MODEL" && !reply;
  return html`
    ${!isDirectCall(task) && goals.slice(-1).map(({ record }) => html`<p class="goal"><b>${t("Goal")}</b> ${record.goal.words}</p>`)}
    <${Steps} task=${task} steps=${steps} />
    ${frames
      .filter(({ detail }) => detail)
      .map(
        ({ record, detail }) =>
          html`<p class=${labelOf(record.state)[1] === "bad" ? "cause bad" : "reply"}>
            ${detail}
          </p>`,
      )}
    ${thinks && html`<p class="aside">${t("Thinking…")}</p>`}
    ${reply && html`<p class="reply">${reply}</p>`}
    ${cause && html`<p class="cause ${tone}">${cause}</p>`}
    ${withPictures && html`<${Pictures} task=${task} />`}
    <${Details}
      >${!withPictures && html`<${Pictures} task=${task} />`}<${Original} task=${task}
    /><//>
  `;
}

/** @param {Json} task */
export function titleOf(task) {
  const goal = isDirectCall(task) && task.calls?.[0]?.goal;
  return goal ? `${t("Goal")}: ${goal.words}` : taskWords(task);
}

/** @param {Json} props */
export function TaskCard({ task }) {
  const { task_id, session_id, entry } = task;
  const manage = (/** @type {string} */ action) =>
    act("ManageQueue", { [action]: task_id, session_id });
  const label = labelOfTask(task);
  return html`<${Kept} on=${[task, language, mayCommand()]}>
    <article class="task card ${label[1]}">
      <header>
        <div class="wide">
          <h3>${titleOf(task)}</h3>
          <small>${aboutTask(task)}</small>
        </div>
        <${Badge} label=${label} />
      </header>
      <${TaskBody} task=${task} />
      ${
        entry?.resumable &&
        mayCommand() &&
        html`<div class="buttons">
          <${AskTwice} act=${() => manage("cancel")}>${t("Cancel the task")}<//>
          <${Decide} class="primary" act=${() => manage("resume")}>${t("Resume the task")}<//>
        </div>`
      }
    </article>
  <//>`;
}
