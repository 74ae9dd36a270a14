// What can be done with the place, thing or point that was tapped.

import { act, attempt, toast } from "../acting.js";
import { AskTwice, Decide, pauseDecisions } from "../decisions.js";
import { t, timeOf } from "../language.js";
import { mayCommand } from "../link.js";
import { IconButton, Said } from "../parts/basics.js";
import { useStarting } from "../parts/starting.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { spaced, titled } from "../words.js";
import { waysTo } from "./scene.js";

/** @typedef {import("../ui.js").Json} Json */

/** @param {Json} mark */
export function aboutMark({ pose, place, sighting }) {
  const where = pose
    ? `x ${pose.x.toFixed(1)}, y ${pose.y.toFixed(1)}`
    : t("Not on the map: it is in the frame {frame}", place ?? sighting);
  return [sighting?.gone && t("Gone"), where, sighting && timeOf(sighting.seen)]
    .filter(Boolean)
    .join(" · ");
}

/** @param {string} name */
const folded = (name) => name.trim().replace(/\s+/g, " ").normalize().toLowerCase();

/** For a new place, or a new name. @param {Json} props */
function Naming({ selected, scene, done, cancel }) {
  const { place, pose, atRobot } = selected;
  const [name, setName] = useState(place?.name ?? "");
  const [outcome, setOutcome] = useState(/** @type {Json | undefined} */ (undefined));
  const box = useRef(/** @type {HTMLInputElement | null} */ (null));
  useLayoutEffect(() => box.current?.select(), []);
  const taken =
    !place &&
    scene.places?.find(
      (/** @type {Json} */ one) => one.remembered && folded(one.name) === folded(name),
    );
  /** @param {boolean} replace */
  const save = async (replace) => {
    const request = place
      ? { place: place.name, new_name: name }
      : { save: { name, ...pose, frame: scene.frame }, at_robot: Boolean(atRobot), replace };
    const saved = await attempt("EditScene", request);
    if (!saved.ok) return setOutcome(saved);
    toast(saved);
    done();
  };
  const onSubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (name.trim() && !taken) save(false);
  };
  return html`<form onSubmit=${onSubmit}>
    <div class="line">
      <input
        ref=${box}
        required
        maxlength="60"
        aria-label=${t("Name of the place")}
        placeholder=${t("Name of the place")}
        value=${name}
        onInput=${(/** @type {Json} */ event) => (setName(event.currentTarget.value), setOutcome(undefined))}
      />
      <button type="button" onClick=${() => (pauseDecisions(), cancel())}>${t("Cancel")}</button>
      ${taken ? html`<${AskTwice} act=${() => save(true)}>${t("Replace")}<//>` : html`<button class="primary">${t("Save")}</button>`}
    </div>
    ${taken && html`<p class="said warn" role="status">${t("There is already a place named {name}. Replace it?", taken)}</p>`}
    <${Said} outcome=${outcome} />
  </form>`;
}

/** @param {Json} props */
export function Selection({ pilot, turns, scene, capabilities, selected, close }) {
  const { place, sighting, atRobot } = selected;
  const [naming, setNaming] = useState(Boolean(atRobot));
  const { start, shown, stage } = useStarting(pilot, turns);
  const node = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(pauseDecisions, []); // a double tap on the map must not start a drive
  useLayoutEffect(() => void node.current?.scrollIntoView({ block: "nearest" }), [stage]);
  // A thing's own spot is taken by the thing, so it is no goal.
  const ways = sighting ? [] : waysTo(selected, capabilities);
  const remove = async (/** @type {Json} */ request) =>
    (await act("EditScene", request)) && close();
  const title = atRobot
    ? t("Where the robot stands")
    : selected.name
      ? spaced(selected.name)
      : t("This point");
  const buttons = html`<div class="buttons">
    ${!place && !sighting && html`<button onClick=${() => setNaming(true)}>${t("Save as a place")}</button>`}
    ${
      place?.remembered &&
      html`<button onClick=${() => setNaming(true)}>${t("Rename")}</button>
        <${AskTwice} act=${() => remove({ place: place.name })}>${t("Forget")}<//>`
    }
    ${sighting && html`<${AskTwice} act=${() => remove({ erase_sightings: [sighting.id] })}>${t("Erase")}<//>`}
    ${ways
      .slice(0, 3)
      .map(
        ({ name, given }, at) =>
          html`<${Decide}
            key=${name}
            class=${at ? "" : "primary"}
            title=${titled(name)}
            act=${() => start("call", name, given)}
          >
            ${at ? titled(name) : t("Go there")}
          <//>`,
      )}
  </div>`;
  const cancel = atRobot ? close : () => setNaming(false);
  return html`<div id="selection" ref=${node}>
    <header>
      <div class="wide">
        <h3>${title}</h3>
        <small>${aboutMark(selected)}</small>
      </div>
      <${IconButton} icon="close" label=${t("Close")} onClick=${close} />
    </header>
    ${mayCommand() && (naming ? html`<${Naming} done=${close} ...${{ selected, scene, cancel }} />` : buttons)}
    ${shown}
  </div>`;
}
