// The page's language. locale/*.json has each English text with its translation.

import { state } from "./link.js";
import { ifStorable } from "./ui.js";

/** @type {Record<string, string>} */
export const LANGUAGES = { en: "English", de: "Deutsch", zh: "中文" };

/** @type {Record<string, Record<string, string>>} */
const catalogues = { en: {} };
const loading = new Set();
let picked = ifStorable(() => localStorage.getItem("language")) ?? "";
export let language = "en";

/** @param {string} english @param {Record<string, unknown>} values for its {names} */
export const t = (english, values = {}) =>
  (Object.hasOwn(catalogues[language], english) ? catalogues[language][english] : english).replace(
    /\{(\w+)\}/g,
    (whole, name) => String(values[name] ?? whole),
  );

/** Marks a text that is translated later. @param {string} english */
export const later = (english) => english;

/** @param {string} code */
export function pickLanguage(code) {
  picked = code;
  ifStorable(() => localStorage.setItem("language", code));
  state.onChange();
}

/** The person's pick, else the language that a pilot was given, else the browser's. */
export function followLanguage() {
  const pilots = [...state.pilots.values()].map(({ status }) => status.language);
  const browsers = navigator.languages.map((tag) => tag.slice(0, 2));
  const wishes = [picked, ...pilots.filter((one) => one !== "en"), ...browsers];
  const wanted = wishes.find((code) => Object.hasOwn(LANGUAGES, code)) ?? "en";
  if (catalogues[wanted]) document.documentElement.lang = language = wanted;
  else if (!loading.has(wanted)) load(wanted);
}

/** @param {string} code */
async function load(code) {
  loading.add(code);
  try {
    catalogues[code] = await (await fetch(`locale/${code}.json`)).json();
    state.onChange();
  } catch {
    setTimeout(() => loading.delete(code), 2000);
  }
}

/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/** In the browser's time zone. Today's times have no date. @param {number} seconds */
export function timeOf(seconds) {
  const date = new Date(seconds * 1000);
  const today = date.toDateString() === new Date().toDateString();
  const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
  const dateStyle = today ? undefined : "medium";
  const key = `${locale} ${dateStyle}`;
  const format =
    formats.get(key) ?? new Intl.DateTimeFormat(locale, { dateStyle, timeStyle: "short" });
  formats.set(key, format);
  return format.format(date);
}

/** @param {number} seconds */
export function spanOf(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 120) return t("{n} s", { n: whole });
  if (whole < 7200) return t("{n} min", { n: Math.round(whole / 60) });
  return t("{n} h", { n: Math.round(whole / 3600) });
}

/** @param {number} moment in milliseconds */
export const agoOf = (moment) => t("{span} ago", { span: spanOf((Date.now() - moment) / 1000) });
