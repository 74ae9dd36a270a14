// Preact and htm. Text is never read as HTML.

import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export { Component, render } from "./vendor/preact.js";
export {
  useEffect,
  useErrorBoundary,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "./vendor/hooks.js";

/** @typedef {Record<string, any>} Json A message of the Control API. Zero values are left out. */

/** @type {(strings: TemplateStringsArray, ...values: any[]) => any} */
export const html = htm.bind(/** @type {any} */ (h));

/** A browser that stores nothing must still work. @template T @param {() => T} use */
export function ifStorable(use) {
  try {
    return use();
  } catch (error) {
    console.warn("This browser stores nothing:", error);
    return undefined;
  }
}
