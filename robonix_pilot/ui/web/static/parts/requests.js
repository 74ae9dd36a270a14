// Approvals and questions. They show in every view, and each answer names its own question.

import { act, attempt } from "../acting.js";
import { requestsOf } from "../attention.js";
import { Decide, pauseDecisions } from "../decisions.js";
import { t } from "../language.js";
import { mayCommand } from "../link.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { exactly, parsed, spaced, taskWords, titled } from "../words.js";
import { Said } from "./basics.js";

/** @typedef {import("../ui.js").Json} Json */

/** @param {Json} task */
export const callIdOf = (task) => task.waiting_call.call.call_id;

/** @param {Json} task */
export const isQuestion = (task) => task.waiting_for === "WAIT_ANSWER";

/** @param {Json} task */
const origin = (task) =>
  html`<small>${[taskWords(task), task.given_by].filter(Boolean).join(" · ")}</small>`;

/** It shows every argument whole, since the approval covers them all. @param {Json} props */
function Approval({ task }) {
  const { call_id, name, arguments_json } = task.waiting_call.call;
  const decide = (/** @type {boolean} */ allow) => act("Approve", { call_id, allow });
  return html`<div class="request approval">
    <div class="wide">
      ${origin(task)}
      <h3>${t("Allow this step?")} ${titled(name)}</h3>
      <dl>
        ${Object.entries(parsed(arguments_json) ?? {}).map(
          ([key, value]) =>
            html`<dt>${spaced(key)}</dt>
              <dd>${exactly(value)}</dd>`,
        )}
      </dl>
    </div>
    ${
      mayCommand() &&
      html`<div class="buttons">
        <${Decide} act=${() => decide(false)}>${t("Refuse")}<//>
        <${Decide} act=${() => decide(true)} class="primary">${t("Allow")}<//>
      </div>`
    }
  </div>`;
}

/** @param {Json} props */
function Question({ task, isOpen, draft, setDraft }) {
  const [outcome, setOutcome] = useState(/** @type {Json | undefined} */ (undefined));
  const [sending, setSending] = useState(false);
  const onSubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!draft.trim() || sending) return;
    setSending(true);
    const sent = await attempt("Submit", { text: draft.trim(), answers: callIdOf(task) });
    setSending(false);
    setOutcome(sent);
    if (sent.ok) setDraft("");
  };
  const late = !isOpen &&
    !sending && { ok: false, text: "the answer came late: that question is closed" };
  return html`<form class="request question" onSubmit=${onSubmit}>
    <div class="wide">
      ${origin(task)}
      <h3>${task.message}</h3>
    </div>
    ${
      mayCommand() &&
      html`<div class="line">
        <input
          aria-label=${t("Your answer")}
          placeholder=${t("Your answer")}
          autocomplete="off"
          value=${draft}
          onInput=${(/** @type {Json} */ event) => setDraft(event.currentTarget.value)}
        />
        ${
          late
            ? html`<button
                key="dismiss"
                type="button"
                onClick=${() => (pauseDecisions(), setDraft(""))}
              >
                ${t("Dismiss")}
              </button>`
            : html`<button key="answer" class="primary">${t("Answer")}</button>`
        }
      </div>`
    }
    <${Said} outcome=${late || outcome} />
  </form>`;
}

/** @param {Json} props */
export function Requests({ pilot }) {
  const open = requestsOf(pilot);
  // A question stays for as long as its answer is being typed, to say that it has been closed.
  const [drafts, setDrafts] = useState(/** @type {Record<string, string>} */ ({}));
  const shown = useRef(/** @type {Json[]} */ ([]));
  const byId = new Map(
    [
      ...shown.current.filter(
        (task) => drafts[callIdOf(task)] || open.some((one) => callIdOf(one) === callIdOf(task)),
      ),
      ...open,
    ].map((task) => [callIdOf(task), task]),
  );
  shown.current = [...byId.values()];
  // A tap that was meant for something else must not land on an Allow that is new, or has moved.
  const ids = [...byId.keys()].join();
  useLayoutEffect(() => void (open.some((task) => !isQuestion(task)) && pauseDecisions()), [ids]);
  return html`<section id="requests" aria-label=${t("Waiting for you")} aria-live="polite">
    ${[...byId].map(([id, task]) => {
      const setDraft = (/** @type {string} */ text) => setDrafts((all) => ({ ...all, [id]: text }));
      return isQuestion(task)
        ? html`<${Question}
            key=${id}
            isOpen=${open.includes(task)}
            draft=${drafts[id] ?? ""}
            ...${{ task, setDraft }}
          />`
        : html`<${Approval} key=${id} task=${task} />`;
    })}
  </section>`;
}
