// The map, the camera, the places and the things that were seen.

import { act } from "../acting.js";
import { AskTwice } from "../decisions.js";
import { agoOf, t } from "../language.js";
import { mayCommand } from "../link.js";
import { Drawing } from "../map/drawing.js";
import { driveOf, loadScene, locate } from "../map/scene.js";
import { aboutMark, Selection } from "../map/selection.js";
import { Empty, Fetched, Said, Search } from "../parts/basics.js";
import { useRemote } from "../remote.js";
import { html, useState } from "../ui.js";
import { spaced } from "../words.js";
import { useCapabilities } from "./actions.js";

/** @typedef {import("../ui.js").Json} Json */

/** @param {Json} props */
function Camera({ pilot, active }) {
  const [live, setLive] = useState(false);
  const remote = useRemote(
    pilot,
    live ? "camera" : "shown",
    (ask) => ask("GetPictures", { shown: !live }),
    { period: live ? 400 : 2000, active },
  );
  /** @type {Json} */
  const { pictures = [], missing = [] } = remote.data ?? {};
  const none = live
    ? t("This robot has no camera.")
    : t("The robot has not looked yet. Press Live to see its camera.");
  return html`<div id="pictures" class="card">
    <header>
      <h2 class="wide">${live ? t("Camera") : t("Last picture")}</h2>
      <button aria-pressed=${live} onClick=${() => setLive(!live)}>${t("Live")}</button>
    </header>
    <${Fetched} remote=${remote} pilot=${pilot}>
      ${pictures.slice(live ? 0 : -1).map((/** @type {Json} */ { data, label }) => html`<img src="data:image/jpeg;base64,${data}" alt=${label} title=${label} />`)}
      ${missing.map((/** @type {string} */ detail) => html`<${Said} outcome=${{ text: t("A camera gives no picture."), detail }} />`)}
      ${!pictures.length && !missing.length && html`<${Empty}>${none}<//>`}
    <//>
  </div>`;
}

/** @param {Json} props */
function Marks({ marks, none, select, pictures = {} }) {
  if (!marks.length) return html`<${Empty}>${none}<//>`;
  const row = (/** @type {Json} */ mark) => {
    const picture = pictures[mark.sighting?.id];
    return html`<li key=${mark.key}>
      <button class="row" onClick=${() => select(mark)}>
        ${picture && html`<img src="data:image/jpeg;base64,${picture}" alt="" />`}
        <span class="wide"><b>${spaced(mark.name)}</b><small>${aboutMark(mark)}</small></span>
      </button>
    </li>`;
  };
  return html`<ul class="rows">
    ${marks.map(row)}
  </ul>`;
}

/** @param {Json} props */
function Problems({ scene: { problems = {}, robotAt, map, ...scene } }) {
  const pose = robotAt
    ? t("The robot's position is from {ago}.", { ago: agoOf(robotAt) })
    : t("The robot's position is unknown.");
  const elsewhere =
    map && !locate(scene, map) && t("Not on the map: it is in the frame {frame}", map);
  return html`${problems.pose && html`<${Said} outcome=${{ text: pose, detail: problems.pose }} />`}
  ${(problems.map || elsewhere) && html`<${Said} outcome=${{ text: t("The map is not up to date."), detail: problems.map || elsewhere }} />`}`;
}

/** @param {Json} props */
export function MapView({ pilot, turns, active }) {
  const [search, setSearch] = useState("");
  const [selected, setSelected] = useState(/** @type {Json | undefined} */ (undefined));
  const select = (/** @type {Json} */ mark) => setSelected({ ...mark, time: Date.now() });
  const words = search.trim();
  const period = pilot.status.tasks ? 300 : 1000;
  const remote = useRemote(pilot, "scene", (ask, last) => loadScene(ask, words, last), {
    period,
    when: words,
    active,
  });
  const { capabilities } = useCapabilities(pilot, active);
  const scene = remote.data ?? {};
  /** @type {Json[]} */
  const places = (scene.places ?? [])
    .filter((/** @type {Json} */ { name }) =>
      spaced(name).toLowerCase().includes(spaced(words).toLowerCase()),
    )
    .map((/** @type {Json} */ place) => ({
      key: `place ${place.name}`,
      name: place.name,
      place,
      pose: locate(scene, place),
    }));
  /** @type {Json[]} */
  const things = (scene.sightings ?? []).map((/** @type {Json} */ sighting) => ({
    key: sighting.id,
    name: sighting.what,
    sighting,
    pose: locate(scene, sighting),
  }));
  const marks = [...places, ...things].filter((mark) => mark.pose && !mark.sighting?.gone);
  const drive = driveOf(scene, pilot.status, capabilities);
  const noMatch = words && t("Nothing has these words.");
  const saveHere = () => select({ atRobot: true, pose: locate(scene, scene.robot) });
  const eraseAll = () => act("EditScene", { erase_all_sightings: true });
  const hasNothing = !(scene.map || scene.robot || scene.zones || marks.length || words);
  return html`<div id="chart" class="card">
      <header>
        <${Search} label=${t("Search the map")} value=${search} onChange=${setSearch} />
        ${scene.robot && mayCommand() && html`<button disabled=${scene.isPoseOld} onClick=${saveHere}>${t("Save this place")}</button>`}
      </header>
      <${Fetched} remote=${remote} pilot=${pilot}>
        <${Problems} scene=${scene} />
        ${
          hasNothing
            ? html`<${Empty}>${t("There is no map, place or position to show.")}<//>`
            : html`<${Drawing} ...${{ scene, marks, drive, selected, select }} />`
        }
        ${selected && html`<${Selection} key=${selected.time} close=${() => setSelected(undefined)} ...${{ pilot, turns, scene, capabilities, selected }} />`}
      <//>
    </div>
    <${Camera} pilot=${pilot} active=${active} />
    <div id="places" class="card">
      <header><h2>${t("Places")}</h2></header>
      <${Fetched} remote=${remote} pilot=${pilot}>
        <${Marks} marks=${places} select=${select} none=${noMatch || t("No place is known yet.")} />
      <//>
    </div>
    <div id="sightings" class="card">
      <header>
        <h2 class="wide">${t("Things seen")}</h2>
        ${things.length > 0 && !words && mayCommand() && html`<${AskTwice} act=${eraseAll}>${t("Erase all")}<//>`}
      </header>
      <${Fetched} remote=${remote} pilot=${pilot}>
        ${
          scene.problems?.sightings
            ? html`<${Said}
                outcome=${{ text: t("This cannot be shown."), detail: scene.problems.sightings }}
              />`
            : html`<${Marks}
                marks=${things}
                select=${select}
                pictures=${scene.pictures}
                none=${noMatch || t("Nothing has been located yet.")}
              />`
        }
        ${scene.more_sightings && html`<${Empty}>${t("These are the newest {n}. Search to find older ones.", { n: things.length })}<//>`}
      <//>
    </div>`;
}
