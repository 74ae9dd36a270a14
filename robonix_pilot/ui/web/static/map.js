// The map, the pictures, the places and the things that were seen.

import { askTwice } from "./decisions.js";
import { button, byId, dateOf, drawList, empty, html, row, setText, svg, unheard } from "./dom.js";
import { act, ask } from "./link.js";

/** @typedef {import("./dom.js").Json} Json */

const MAP_MS = 15_000;
const SLOW_MS = 2000;
let changed = false; // by the operator, so that all is fetched at once
let live = false;

/** @param {Json} point */
const at = ({ x = 0, y = 0 }) => `${x} ${-y}`;
/** @param {Json} point */
const coordinates = ({ x = 0, y = 0 }) => `x ${x.toFixed(1)}, y ${y.toFixed(1)}`;
/** @param {Json} pose */
const placed = (pose) => `translate(${at(pose)}) rotate(${(-(pose.yaw ?? 0) * 180) / Math.PI})`;

/** @param {Json} map */
function cornersOf({ x = 0, y = 0, yaw = 0, width, height }) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [0, width].flatMap((a) =>
    [0, height].map((b) => ({ x: x + a * cos - b * sin, y: y + a * sin + b * cos })),
  );
}

/** @param {Json} scene */
function drawMap({ robot, places = [], zones = [], sightings = [], map }) {
  /** @type {Json[]} */
  const things = sightings.filter((/** @type {Json} */ one) => !one.gone).slice(0, 40);
  /** @type {Json[]} */
  const marks = [
    ...places,
    ...things,
    ...zones.flatMap((/** @type {Json} */ zone) => zone.corners),
  ];
  const points = [...(map ? cornersOf(map) : marks), ...(robot ? [robot] : [])];
  if (!points.length) return empty("There is no map, place or pose to show.", "p");
  const [xs, ys] = [points.map((p) => p.x ?? 0), points.map((p) => -(p.y ?? 0))];
  const margin = map ? 0.2 : 2;
  const [left, top] = [Math.min(...xs) - margin, Math.min(...ys) - margin];
  const [width, height] = [Math.max(...xs) + margin - left, Math.max(...ys) + margin - top];
  const scale = `scale(${Math.max(width, height) / 400})`;
  /** @param {Json} point @param {string} kind @param {string} name @param {number} lift */
  const mark = (point, kind, name, lift) =>
    svg(
      "g",
      { transform: `translate(${at(point)}) ${scale}` },
      kind && svg("circle", { r: 4.5, class: kind }),
      svg("text", { y: lift, "font-size": 13 }, name),
    );
  return svg(
    "svg",
    {
      viewBox: `${left} ${top} ${width} ${height}`,
      role: "img",
      "aria-label": robot ? `The robot is at ${coordinates(robot)}` : "The robot's pose is unknown",
    },
    map &&
      svg("image", {
        href: `data:image/png;base64,${map.png}`,
        y: -map.height,
        width: map.width,
        height: map.height,
        transform: placed(map),
      }),
    ...zones.map((/** @type {Json} */ { name, corners }) => {
      const mean = (/** @type {string} */ axis) =>
        corners.reduce(
          (/** @type {number} */ sum, /** @type {Json} */ p) => sum + (p[axis] ?? 0),
          0,
        ) / corners.length;
      const area = svg("polygon", { class: "zone", points: corners.map(at).join(" ") });
      return svg("g", {}, area, mark({ x: mean("x"), y: mean("y") }, "", name, -14));
    }),
    ...places.map((/** @type {Json} */ place) => mark(place, "place", place.name, 22)),
    ...things.map((thing) => mark(thing, "sighting", thing.what, -9)),
    robot &&
      svg("path", {
        class: "robot",
        d: "M14 0L-10 10L-4 0L-10 -10Z",
        transform: `${placed(robot)} ${scale}`,
      }),
  );
}

/** @param {Json} request */
async function edit(request) {
  await act("EditScene", request);
  changed = true;
}

/** @param {Json} place */
function drawPlace(place) {
  const { name } = place;
  const item = html("li");
  const box = html("input", {
    "aria-label": `New name for ${name}`,
    value: name,
    required: true,
    class: "wide",
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (box.value.trim()) edit({ place: name, new_name: box.value });
    item.replaceChildren(shown);
  };
  const rename = () => {
    item.replaceChildren(html("form", { class: "row", onsubmit }, box, html("button", {}, "Save")));
    box.select();
  };
  const shown = row(
    name,
    coordinates(place),
    place.remembered && button("Rename", rename, { "aria-label": `Rename ${name}` }),
    place.remembered &&
      askTwice(html("button", { title: name }, "Forget"), () => edit({ place: name })),
  );
  item.append(shown);
  return item;
}

/** @param {Json} one */
function drawSighting(one) {
  const note = `${one.gone ? "Gone. " : ""}${coordinates(one)} · ${dateOf(one.seen)}`;
  const shown = row(
    one.what,
    note,
    askTwice(html("button", { title: one.what }, "Erase"), () =>
      edit({ erase_sightings: [one.id] }),
    ),
  );
  if (one.picture)
    shown.prepend(html("img", { src: `data:image/jpeg;base64,${one.picture}`, alt: "" }));
  return html("li", {}, shown);
}

/** @param {Json} picture */
const drawPicture = ({ data, label = "" }) =>
  html(
    "figure",
    {},
    html("img", { src: `data:image/jpeg;base64,${data}`, alt: "The camera's picture" }),
    html("figcaption", {}, label),
  );

/** The map and the pictures are large, and so are fetched less often. @param {Json} last */
async function fetchScene(last = { mapAt: 0, slowAt: 0 }) {
  const now = Date.now();
  const withMap = now - last.mapAt > (last.map ? MAP_MS : SLOW_MS);
  const slow = changed || now - last.slowAt > SLOW_MS;
  changed = false;
  const [scene, camera] = await Promise.all([
    ask("GetScene", { with_map: withMap, with_pictures: slow }),
    slow || live ? fetchPictures(live) : last.camera,
  ]);
  return {
    ...last,
    scene,
    camera,
    ...(withMap && { mapAt: now, map: scene.map }),
    ...(slow && { slowAt: now, sightings: scene.sightings ?? [] }),
  };
}

/** @param {boolean} fresh */
async function fetchPictures(fresh) {
  const { pictures = [], missing = [] } = await ask("GetPictures", { shown: !fresh });
  if (!fresh)
    return { fresh, pictures: pictures.slice(-1), none: "The model has seen no picture yet." };
  return { fresh, pictures, none: missing.join(" ") || "This robot has no camera." };
}

/** @param {Json} [data] */
function drawScene(data) {
  const { scene, map, sightings = [], camera } = data ?? {};
  const none = (/** @type {string} */ text) => (data ? empty(text) : unheard());
  drawList(byId("drawing"), data ? [{ ...scene, map }] : [], drawMap, unheard("p"));
  drawList(byId("places"), scene?.places ?? [], drawPlace, none("No place is known yet."));
  drawList(byId("sightings"), sightings, drawSighting, none("Nothing has been located yet."));
  byId("erase-all").hidden = !sightings.length;
  setText(byId("pictures-title"), camera?.fresh ? "The camera" : "What the model saw");
  const noPicture = camera ? empty(camera.none, "p") : unheard("p");
  drawList(byId("pictures"), camera?.pictures ?? [], drawPicture, noPicture);
}

/** @type {import("./main.js").View} */
export const mapView = { period: 400, fetch: fetchScene, draw: drawScene };

export function startMap() {
  askTwice(byId("erase-all"), () => edit({ erase_all_sightings: true }));
  byId("camera").addEventListener("click", () => {
    byId("camera").ariaPressed = String((live = !live));
    changed = true;
  });
}
