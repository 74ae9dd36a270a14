// What is on the map, all in the robot's frame, and which capability drives where.

import { parsed } from "../words.js";

/** @typedef {import("../ui.js").Json} Json */
/** @typedef {{x: number, y: number, yaw: number}} Pose */

const [MAP_MS, SLOW_MS] = [15_000, 2000];

/** @param {Pose} origin @param {Json} inner @returns {Pose} */
export function within(origin, { x = 0, y = 0, yaw = 0 }) {
  const [cos, sin] = [Math.cos(origin.yaw), Math.sin(origin.yaw)];
  return {
    x: origin.x + x * cos - y * sin,
    y: origin.y + x * sin + y * cos,
    yaw: origin.yaw + yaw,
  };
}

/** Nothing if TF does not tell where its frame is. @param {Json} scene @param {Json} thing @returns {Pose | undefined} */
export function locate(scene, thing, frame = thing.frame) {
  const same = !frame || frame === scene.frame;
  const origin = same ? {} : scene.frames?.find((/** @type {Json} */ one) => one.name === frame);
  return origin && within({ x: 0, y: 0, yaw: 0, ...origin }, thing);
}

/**
 * The map and the pictures are large, and so are fetched less often. What does not come stays as
 * it was last seen, and `problems` says so.
 * @param {import("../remote.js").Ask} ask @param {string} search @param {Json} last
 */
export async function loadScene(ask, search, last = { mapAt: 0, slowAt: 0 }) {
  const now = Date.now();
  const withMap = now - last.mapAt > (last.map ? MAP_MS : SLOW_MS);
  const withPictures = now - last.slowAt > SLOW_MS || search !== last.search;
  const scene = await ask("GetScene", { search, with_map: withMap, with_pictures: withPictures });
  const problems = Object.fromEntries(
    (scene.problems ?? []).map((/** @type {Json} */ one) => [one.name, one.message]),
  );
  if (problems.executor) throw new Error("the robot does not answer", { cause: problems.executor });
  if (!withMap && last.problems?.map) problems.map = last.problems.map;
  const pictures = (scene.sightings ?? []).map((/** @type {Json} */ one) => [one.id, one.picture]);
  return {
    ...scene,
    search,
    problems,
    map: scene.map ?? last.map,
    mapAt: withMap ? now : last.mapAt,
    robot: scene.robot ?? last.robot,
    robotAt: scene.robot ? now : last.robotAt,
    isPoseOld: !scene.robot,
    frames: scene.robot ? scene.frames : last.frames,
    sightings: problems.sightings ? last.sightings : scene.sightings,
    ...(withPictures
      ? { slowAt: now, pictures: Object.fromEntries(pictures) }
      : { slowAt: last.slowAt, pictures: last.pictures }),
  };
}

/** The goal and the route of the drive that runs now. @param {Json} scene @param {Json} status @param {Json[]} capabilities */
export function driveOf(scene, status, capabilities) {
  const drives = new Set(capabilities.filter((one) => one.drives).map((one) => one.name));
  const calls = (status.tasks ?? []).flatMap((/** @type {Json} */ task) => task.calls ?? []);
  const drive = calls.findLast(
    (/** @type {Json} */ one) => drives.has(one.call.name) && one.started && !one.finished,
  );
  if (!drive) return { route: [] };
  const points = scene.route?.received >= drive.started ? (scene.route.points ?? []) : [];
  /** @type {Pose[]} */
  const route = points
    .map((/** @type {Json} */ point) => locate(scene, point, scene.route.frame))
    .filter(Boolean);
  const given = parsed(drive.call.arguments_json) ?? {};
  const place = scene.places?.find((/** @type {Json} */ one) =>
    Object.values(given).includes(one.name),
  );
  const named = place ?? ([given.x, given.y].every(Number.isFinite) && { x: given.x, y: given.y });
  return { route, goal: named ? locate(scene, named) : route.at(-1) };
}

/** The calls that drive there: by the place's name, or else by coordinates. @param {Json} target @param {Json[]} capabilities */
export function waysTo({ place, pose }, capabilities) {
  const drives = capabilities
    .filter((one) => one.drives)
    .map(({ name, schema_json }) => ({
      name,
      properties: {},
      required: [],
      ...parsed(schema_json),
    }));
  /** @param {Json} drive @param {Json} given */
  const call = ({ name, required }, given) =>
    required.every((/** @type {string} */ key) => key in given) ? [{ name, given }] : [];
  const byName = drives.flatMap((drive) => {
    const key = Object.keys(drive.properties).find((key) =>
      drive.properties[key].enum?.includes(place?.name),
    );
    return key ? call(drive, { [key]: place.name }) : [];
  });
  if (byName.length || !pose) return byName;
  const round = (/** @type {number} */ value) => Number(value.toFixed(2));
  return drives.flatMap((drive) => {
    const { x, y, yaw_deg } = drive.properties;
    const heading = place && yaw_deg ? { yaw_deg: round((pose.yaw * 180) / Math.PI) } : {};
    return x?.type === "number" && y?.type === "number"
      ? call(drive, { x: round(pose.x), y: round(pose.y), ...heading })
      : [];
  });
}
