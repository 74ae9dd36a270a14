// Calls, results and the pilot's sentences, in an operator's words. "Details" has the originals.

import { LABELS } from "./labels.js";
import { later, t, timeOf } from "./language.js";
import { chosen } from "./link.js";

/** @typedef {import("./ui.js").Json} Json */

const DIRECT_CALL = /^\[call\] (\S+) (.*)$/s;
const SHOWN_FIELDS = 3;
const SHOWN_CHARS = 300;
/** @type {Record<string, string>} by the last word of a field's name */
const UNITS = { m: " m", deg: "°", s: " s", percent: " %" };

/** Those that the pilot has only in English, since models and logs get them too. */
const SENTENCES = [
  later("an operator stopped it"),
  later("{name} stopped it"),
  later("an operator cancelled it"),
  later("{name} cancelled it"),
  later("an operator paused it"),
  later("a new task replaced it"),
  later("nobody answered in time"),
  later("it was not approved: the operator refused it"),
  later("it was not approved: {cause}"),
  later("the user sent another message instead"),
  later("the answer came late: that question is closed"),
  later("{name} is a viewer, and can only watch and stop"),
  later("the pilot restarted while it ran"),
  later("the pilot restarted while it waited"),
  later("the pilot went down while it ran"),
  later("It may have had effects: look before trying again"),
  later("the pilot is not active"),
  later("the triggers are paused"),
  later("an operator stopped everything"),
  later("it was resumed, and waits for its turn"),
  later("it gave way to {task}"),
  later("it waits for {part}, which is in use by {task}"),
  later("it waits for {part}, which goes first to {task}"),
  later("the operator's policy does not allow {call}"),
  later("{task} is cancelled"),
  later("{task} is paused"),
  later("{task} is waiting"),
  later("{task} goes on"),
  later("{task} comes before {other}"),
  later("tasks resumed: {n}"),
  later("sightings erased: {n}"),
  later("saved {name}"),
  later("{name} is now named {other}"),
  later("there is already a place named {name}"),
  later("fired at {time}"),
  later("succeeded at {time}"),
  later("the console's server does not answer"),
  later("the robot does not answer"),
  later("this robot does not know your token"),
  later("this page is signed out"),
  later("a stop came before the answer"),
].map((english) => {
  const pattern = english.replace(/\{(\w+)\}/g, "(?<$1>.+?)");
  return { english, pattern: new RegExp(`^${pattern}$`) };
});

/** @param {string} name of an enum's value @returns {[string, string]} */
export const labelOf = (name) => LABELS[name] ?? LABELS.UNKNOWN;

/** @param {string} name */
export const spaced = (name) => name.replaceAll("_", " ");

/** @param {string} text */
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} name */
export const titled = (name) => capital(spaced(name));

/** @param {string} text */
const cut = (text) => (text.length > SHOWN_CHARS ? `${text.slice(0, SHOWN_CHARS)}…` : text);

/** @param {string | undefined} text @returns {any} nothing unless it is a JSON object or list */
export function parsed(text) {
  try {
    return /^\s*[[{]/.test(text ?? "") ? JSON.parse(text ?? "") : undefined;
  } catch {
    return undefined;
  }
}

/** @param {any} value @returns {string} */
function valueWords(value) {
  if (value === null) return "–";
  if (typeof value === "boolean") return value ? t("yes") : t("no");
  if (typeof value === "number") return String(Number(value.toFixed(2)));
  if (typeof value === "string") return /^\w+$/.test(value) ? spaced(value) : value;
  if (Array.isArray(value)) return value.map(valueWords).join(", ");
  return Object.entries(value).map(fieldWords).join(", ");
}

/** @param {[string, any]} field */
function fieldWords([name, value]) {
  if (name === "metres_left") return t("{n} m to go", { n: valueWords(value) });
  const [, rest, last] = /^(.+)_([a-z]+)$/.exec(name) ?? [];
  const unit = typeof value === "number" && Object.hasOwn(UNITS, last) && UNITS[last];
  return `${spaced(unit ? rest : name)} ${valueWords(value)}${unit || ""}`;
}

/** @param {Json} call */
export function callWords({ name = "", arguments_json }) {
  const given = parsed(arguments_json) ?? {};
  if (name === "run_program") return t("Program");
  if (name === "ask_user") return t("Asked: {text}", { text: given.question });
  if (name === "say") return t("Said: {text}", { text: given.text });
  if (name === "achieve") return `${t("Goal")}: ${cut(spaced(String(given.goal)))}`;
  // A name tells what it is, but a number needs its argument's name.
  const isName = (/** @type {unknown} */ value) =>
    [value].flat().every((one) => typeof one === "string");
  const listed = Object.entries(given)
    .map((field) => (isName(field[1]) ? valueWords(field[1]) : fieldWords(field)))
    .join(", ");
  return cut(listed ? `${titled(name)}: ${listed}` : titled(name));
}

/** What could not be seen is written out, since an approval covers it too. @param {unknown} value */
export const exactly = (value) =>
  (typeof value === "string" ? value : JSON.stringify(value)).replace(
    /(?![\n\t])[\p{C}\p{Zl}\p{Zp}]/gu,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );

/** @param {Json} task */
export const isDirectCall = ({ text = "" }) => DIRECT_CALL.test(text);

/** @param {Json} task */
export function taskWords({ text = "" }) {
  const [, name, arguments_json] = DIRECT_CALL.exec(text) ?? [];
  return name ? callWords({ name, arguments_json }) : text || t("A task with no words");
}

/** A program's value comes as Python writes it. @param {string} text */
const pythonAsJson = (text) =>
  text.replace(
    /"(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'|\b(True|False|None)\b/g,
    (whole, quoted, word) => {
      if (word) return word === "None" ? "null" : word.toLowerCase();
      return quoted === undefined ? whole : JSON.stringify(quoted);
    },
  );

/** A call's progress or result. @param {string} detail @returns {string} */
export function resultWords(detail) {
  const text = detail.replace(/^The program made [^\n]*\.(\n|$)/, "");
  const value = parsed(text) ?? parsed(pythonAsJson(text));
  // One that was cut short cannot be read.
  if (!value) return /^\s*(\{|\[\s*[{["'])/.test(text) ? "" : plain(text);
  if (typeof value.message === "string" && value.message) return resultWords(value.message);
  if (Array.isArray(value)) return cut(valueWords(value));
  const fields = Object.entries(value).filter(([name]) => !["success", "message"].includes(name));
  return cut(capital(fields.slice(0, SHOWN_FIELDS).map(fieldWords).join(" · ")));
}

/** The pilot writes its own local time. @param {string} written */
function onOurClock(written) {
  const seconds = Date.parse(`${written.replace(" ", "T")}Z`) / 1000;
  return seconds ? timeOf(seconds - (chosen()?.status.utc_offset_s ?? 0)) : written;
}

/** @param {string} sentence */
function translated(sentence) {
  for (const { english, pattern } of SENTENCES) {
    const found = pattern.exec(sentence);
    if (found) return t(english, found.groups);
  }
  return sentence;
}

/** A sentence of the pilot's, without what is meant for a terminal or a programmer. @param {string} text */
export function plain(text) {
  const sentences = text
    .slice(0, 4 * SHOWN_CHARS)
    .replace(/ \(Later: .*\)$/s, "")
    .replace(/ \(the goal was cancelled\)|the goal was aborted: /g, "") // ROS's word for a call
    .replace(/\b(line \d+: )?RuntimeError: /g, "")
    .replace(
      /\b[A-Z_]{6,}: (failed to connect|Socket|Stream|Connection|recvmsg|ipv\d).*/s,
      t("no link"),
    )
    .replace(/(?:\[call\] )?\b([\w-]+) (\{.*?\}+)/g, (whole, name, json) =>
      parsed(json) ? callWords({ name, arguments_json: json }) : whole,
    )
    .replace(/\{".*\}/s, (json) => (parsed(json) ? resultWords(json) : json))
    .replace(/\['.*?'\]/g, (list) => spaced(list.replace(/[[\]']/g, "")))
    .replace(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/g, onOurClock)
    .replace(/\b[a-z]+(_[a-z]+)+\b/g, spaced)
    .split(/(?<=\.) (?=[A-Z`])/)
    .filter((sentence) => !sentence.includes("`robonix-pilot"));
  const last = sentences.length - 1;
  const bare = sentences.map((one, at) => (at < last ? one.replace(/\.$/, "") : one));
  return cut(capital(bare.map(translated).join(". ")));
}
