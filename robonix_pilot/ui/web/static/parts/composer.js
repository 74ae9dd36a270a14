// The box for a task, typed or spoken. It never answers or refuses anything unasked.

import { attempt, toast } from "../acting.js";
import { requestsOf } from "../attention.js";
import { Decide, pauseDecisions } from "../decisions.js";
import { t } from "../language.js";
import { newId, pageEvents } from "../link.js";
import { record, samplesOf } from "../microphone.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { callWords } from "../words.js";
import { Said } from "./basics.js";
import { callIdOf, isQuestion } from "./requests.js";

/** @typedef {import("../ui.js").Json} Json */

const NEW_TASK = { leaves_requests: true };

/** Only Done sends a recording, and only to the robot that it was begun for. @param {(task: Json) => void} send @param {() => void} onStop */
function useRecording(send, onStop) {
  const [isOn, setOn] = useState(false);
  const [listening, setListening] = useState(false); // the microphone takes a moment to open
  const current = useRef(/** @type {{end: () => void, wanted: boolean} | undefined} */ (undefined));
  const drop = () => {
    if (!current.current) return;
    current.current.wanted = false;
    current.current.end();
    current.current = undefined;
    setOn(false);
    toast({ ok: true, text: t("The recording was discarded.") });
  };
  useLayoutEffect(() => {
    const ending = new AbortController();
    for (const name of ["stop", "stopped", "choose"]) {
      pageEvents.addEventListener(name, () => (drop(), onStop()), { signal: ending.signal });
    }
    return () => (ending.abort(), drop());
  }, []);
  const begin = async () => {
    const mine = (current.current = { end: () => {}, wanted: true });
    const ended = new Promise((resolve) => (mine.end = () => resolve(undefined)));
    setOn(true);
    setListening(false);
    try {
      const onFull = () =>
        toast({ ok: true, text: t("The recording is full. Press Done to send it.") });
      const sound = await record(ended, () => setListening(true), onFull);
      const audio = mine.wanted && (await samplesOf(sound));
      if (mine.wanted) send({ audio, spoken: true });
    } catch (error) {
      const { message: detail } = /** @type {Error} */ (error);
      if (mine.wanted) toast({ ok: false, text: t("The microphone cannot be used."), detail });
    }
    if (current.current !== mine) return;
    current.current = undefined;
    setOn(false);
  };
  return {
    isOn,
    listens: isOn && listening,
    drop,
    toggle: () => (current.current ? current.current.end() : begin()),
  };
}

/** @param {Json} props */
function Choice({ requests, send, cancel }) {
  /** @param {Json} task */
  const option = (task) => {
    const id = callIdOf(task);
    if (isQuestion(task)) {
      return html`<${Decide} key=${id} act=${() => send({ answers: id })}
        >${t("The answer to: {text}", { text: task.message })}<//
      >`;
    }
    const step = callWords(task.waiting_call.call);
    return html`<${Decide} key=${id} act=${() => send({ refuses: id })}
      >${t("A correction, which refuses: {step}", { step })}<//
    >`;
  };
  return html`<div id="choice" role="group">
    <b>${t("The robot waits for you. What is this message?")}</b>
    ${!requests.every(isQuestion) && html`<small>${t("Words allow nothing. To allow a step, press Allow.")}</small>`}
    ${requests.map(option)}
    <${Decide} act=${() => send(NEW_TASK)}>${t("A new task")}<//>
    <button type="button" onClick=${cancel}>${t("Cancel")}</button>
  </div>`;
}

/** @param {Json} props */
export function Composer({ pilot }) {
  const [text, setText] = useState("");
  const [outcome, setOutcome] = useState(/** @type {Json | undefined} */ (undefined));
  const [choosing, setChoosing] = useState(/** @type {Json | undefined} */ (undefined));
  // Somebody else may answer first. What was being typed for that question is then no new task.
  const seen = useRef(/** @type {Map<string, Json>} */ (new Map()));
  const lost = useRef({ text: "", task_id: "" });

  /** @param {Json} message @param {Json} how */
  const send = async (message, { refuses, ...how }) => {
    // If an answer was lost, the same words keep their id, and so cannot start a second task.
    const task_id = lost.current.text === message.text ? lost.current.task_id : newId();
    seen.current.clear();
    setChoosing(undefined);
    setOutcome(undefined);
    if (message.text) setText("");
    const sent = await (refuses
      ? attempt("Approve", { call_id: refuses, reason: message.text }, pilot.key)
      : attempt("Submit", { ...message, ...how, task_id }, pilot.key));
    lost.current = { text: sent.unanswered ? (message.text ?? "") : "", task_id };
    if (sent.queued) toast({ ok: true, text: t("The task waits in the queue.") }, pilot.key);
    setOutcome(sent);
    if (!sent.ok && message.text) setText((typed) => typed || message.text);
  };
  /** @param {Json} message */
  const offer = async (message) => {
    const open = requestsOf(pilot).filter((task) => message.text || isQuestion(task));
    const requests = [
      ...new Map([
        ...seen.current,
        ...open.map((task) => /** @type {const} */ ([callIdOf(task), task])),
      ]).values(),
    ];
    if (!requests.length) return send(message, NEW_TASK);
    pauseDecisions();
    setChoosing({ message, requests });
    // "Stop" must not wait for that choice. Only the pilot knows all the words for it.
    const isStop = (await attempt("Submit", { ...message, only_if_stop: true }, pilot.key)).ok;
    if (!isStop) return;
    setChoosing(undefined);
    setText((typed) => (typed.trim() === message.text ? "" : typed));
  };
  const recording = useRecording(offer, () => setChoosing(undefined));
  if (!text && !recording.isOn) seen.current.clear();
  else
    for (const task of requestsOf(pilot).filter(isQuestion)) seen.current.set(callIdOf(task), task);

  const onSubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (text.trim()) offer({ text: text.trim() });
  };
  const onInput = (/** @type {Json} */ event) => {
    setText(event.currentTarget.value);
    setChoosing(undefined);
    setOutcome(undefined);
  };
  return html`<form id="composer" onSubmit=${onSubmit}>
    <${Said} outcome=${outcome} />
    ${choosing && html`<${Choice} requests=${choosing.requests} send=${(/** @type {Json} */ how) => send(choosing.message, how)} cancel=${() => setChoosing(undefined)} />`}
    <div class="line">
      <input
        aria-label=${t("Task")}
        placeholder=${t("Tell the robot what to do")}
        autocomplete="off"
        value=${text}
        onInput=${onInput}
      />
      ${
        pilot.status.hears &&
        html`<${Decide} id="speak" aria-pressed=${recording.listens} act=${recording.toggle}
          >${recording.isOn ? t("Done") : t("Speak")}<//
        >`
      }
      ${
        recording.isOn
          ? html`<button
              key="discard"
              type="button"
              onClick=${() => (recording.drop(), pauseDecisions())}
            >
              ${t("Discard")}
            </button>`
          : html`<button key="send" class="primary">${t("Send")}</button>`
      }
    </div>
  </form>`;
}
