// The map. It can be moved, zoomed and tapped. Marks and names keep their size on the screen.

import { t } from "../language.js";
import { IconButton } from "../parts/basics.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { spaced } from "../words.js";
import { locate, within } from "./scene.js";

/** @typedef {import("../ui.js").Json} Json */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {scale: number}} Camera the middle in metres, and pixels to a metre */

const [TAP_PX, HIT_PX, BUTTONS_PX] = [8, 18, 40];
const [LEAST_SCALE, MOST_SCALE] = [0.2, 1000];
const [LETTER_PX, LINE_PX, NAME_CHARS] = [7, 15, 24];

/** @param {Point[]} points @param {Json} size @param {number} margin in metres @returns {Camera} */
function fitting(points, { width, height }, margin) {
  const span = (/** @type {number[]} */ values) => [
    Math.min(...values) - margin,
    Math.max(...values) + margin,
  ];
  const [[left, right], [low, high]] = [span(points.map((p) => p.x)), span(points.map((p) => p.y))];
  const reserved = width < 500 ? BUTTONS_PX : 0; // a wide map has room beside it
  const scale = Math.min(width / (right - left), (height - reserved) / (high - low));
  return { x: (left + right) / 2, y: (low + high) / 2 - reserved / 2 / scale, scale };
}

/** A name that would cover an earlier one is left out, until the map is zoomed. @param {Json[]} marks @returns {Json[]} */
function withRoomForNames(marks) {
  /** @type {Json[]} */
  const taken = [];
  return marks.map((mark) => {
    const words = spaced(mark.name).slice(0, NAME_CHARS);
    const box = {
      x: mark.x,
      y: mark.y + (mark.place ? 24 : -11),
      half: (words.length * LETTER_PX) / 2,
    };
    const covers = taken.some(
      (one) => Math.abs(one.x - box.x) < one.half + box.half && Math.abs(one.y - box.y) < LINE_PX,
    );
    if (!covers) taken.push(box);
    return { ...mark, words: covers ? "" : words, lift: box.y - mark.y };
  });
}

/** One finger moves it, and two zoom it. @param {(from: Point, to: Point, factor: number) => void} move @param {(at: Point) => void} tap */
function useGestures(move, tap) {
  const gesture = useRef({
    fingers: /** @type {Map<number, Point>} */ (new Map()),
    way: 0,
  }).current;
  const pointOf = (/** @type {Json} */ event) => {
    const { left, top } = event.currentTarget.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const grip = () => {
    const [one, other = one] = [...gesture.fingers.values()];
    const apart = Math.hypot(one.x - other.x, one.y - other.y) || 1;
    return { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2, apart };
  };
  return {
    onPointerDown(/** @type {Json} */ event) {
      event.currentTarget.setPointerCapture(event.pointerId);
      gesture.way = gesture.fingers.size ? Infinity : 0;
      gesture.fingers.set(event.pointerId, pointOf(event));
    },
    onPointerMove(/** @type {Json} */ event) {
      if (!gesture.fingers.has(event.pointerId)) return;
      const from = grip();
      gesture.fingers.set(event.pointerId, pointOf(event));
      const to = grip();
      gesture.way += Math.hypot(to.x - from.x, to.y - from.y);
      if (gesture.way > TAP_PX) move(from, to, to.apart / from.apart);
    },
    onPointerUp(/** @type {Json} */ event) {
      if (gesture.fingers.delete(event.pointerId) && gesture.way <= TAP_PX) tap(pointOf(event));
    },
    onPointerCancel: (/** @type {Json} */ event) => gesture.fingers.delete(event.pointerId),
    onWheel(/** @type {Json} */ event) {
      event.preventDefault();
      move(pointOf(event), pointOf(event), Math.exp(-event.deltaY / 400));
    },
  };
}

/** `marks` have a `pose`, a `name`, and their `place` or `sighting`. @param {Json} props */
export function Drawing({ scene, marks, drive, selected, select }) {
  const frame = useRef(/** @type {HTMLElement | null} */ (null));
  const [size, setSize] = useState({ width: 400, height: 300 });
  const [moved, setMoved] = useState(/** @type {Camera | undefined} */ (undefined));
  useLayoutEffect(() => {
    const observer = new ResizeObserver(
      ([
        {
          contentRect: { width, height },
        },
      ]) => width && setSize({ width, height }),
    );
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const { map } = scene;
  const [origin, robot] = [map && locate(scene, map), scene.robot && locate(scene, scene.robot)];
  const corners = origin
    ? [0, map.width].flatMap((x) => [0, map.height].map((y) => within(origin, { x, y })))
    : [];
  const zones = (scene.zones ?? [])
    .map((/** @type {Json} */ zone) => ({
      ...zone,
      corners: zone.corners.map((/** @type {Json} */ one) => locate(scene, one)),
    }))
    .filter((/** @type {Json} */ zone) => zone.corners.every(Boolean));
  const loose = [
    ...marks.map((/** @type {Json} */ mark) => mark.pose),
    ...zones.flatMap((/** @type {Json} */ zone) => zone.corners),
  ];
  const points = [...(origin ? corners : loose), ...(robot ? [robot] : [])];
  const whole = fitting(points.length ? points : [{ x: 0, y: 0 }], size, origin ? 0.3 : 2);
  const camera = moved ?? whole;
  const toScreen = (/** @type {Point} */ { x, y }) => ({
    x: size.width / 2 + (x - camera.x) * camera.scale,
    y: size.height / 2 - (y - camera.y) * camera.scale,
  });
  /** @param {Point} point @param {Camera} by */
  const toMap = ({ x, y }, by) => ({
    x: by.x + (x - size.width / 2) / by.scale,
    y: by.y - (y - size.height / 2) / by.scale,
  });
  /** @param {Point} from @param {Point} to @param {number} factor */
  const move = (from, to, factor) =>
    setMoved((before = whole) => {
      const scale = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, before.scale * factor));
      const [held, now] = [toMap(from, before), toMap(to, { ...before, scale })];
      return { x: before.x + held.x - now.x, y: before.y + held.y - now.y, scale };
    });
  const isInView = (/** @type {Point} */ { x, y }) =>
    x >= 0 && y >= 0 && x <= size.width && y <= size.height;
  useLayoutEffect(() => {
    if (selected?.pose && !isInView(toScreen(selected.pose)))
      setMoved({ ...selected.pose, scale: camera.scale });
  }, [selected]);

  const shown = withRoomForNames(
    marks.map((/** @type {Json} */ mark) => ({ ...mark, ...toScreen(mark.pose) })).filter(isInView),
  );
  const gestures = useGestures(move, (at) => {
    const distance = (/** @type {Json} */ mark) => Math.hypot(mark.x - at.x, mark.y - at.y);
    const [nearest] = shown
      .filter((mark) => distance(mark) < HIT_PX)
      .sort((one, other) => distance(one) - distance(other));
    select(nearest ?? { pose: { ...toMap(at, camera), yaw: 0 } });
  });
  const middle = { x: size.width / 2, y: size.height / 2 };
  const at = (/** @type {Point} */ point) => Object.values(toScreen(point)).join(" ");
  const placed = (/** @type {any} */ pose) =>
    `translate(${at(pose)}) rotate(${(-pose.yaw * 180) / Math.PI})`;
  const ruler =
    [1000, 100, 50, 10, 5, 2, 1, 0.5].find((metres) => metres * camera.scale < 90) ?? 0.1;
  const where = robot && { x: robot.x.toFixed(1), y: robot.y.toFixed(1) };
  return html`<div id="drawing" ref=${frame}>
    <svg
      role="img"
      aria-label=${where ? t("The robot is at x {x}, y {y}", where) : t("Map")}
      ...${gestures}
    >
      ${
        origin &&
        html`<image
          href="data:image/png;base64,${map.png}"
          y=${-map.height}
          width=${map.width}
          height=${map.height}
          transform="${placed(origin)} scale(${camera.scale})"
        />`
      }
      ${zones.map((/** @type {Json} */ { name, corners }) => {
        const mean = (/** @type {string} */ axis) =>
          corners.reduce(
            (/** @type {number} */ sum, /** @type {Json} */ one) => sum + one[axis],
            0,
          ) / corners.length;
        return html`<polygon class="zone" points=${corners.map(at).join(" ")} />
          <text class="zone-name" ...${toScreen({ x: mean("x"), y: mean("y") })}
            >${spaced(name)}</text
          >`;
      })}
      ${drive.route.length > 1 && html`<polyline class="route" points=${drive.route.map(at).join(" ")} />`}
      ${shown.map(
        (mark) =>
          html`<g
            key=${mark.key}
            class=${mark.place ? "place" : "sighting"}
            transform="translate(${mark.x} ${mark.y})"
          >
            <circle r="5" />${mark.words && html`<text y=${mark.lift}>${mark.words}</text>`}
          </g>`,
      )}
      ${drive.goal && html`<circle class="target" r="11" transform="translate(${at(drive.goal)})" />`}
      ${
        robot &&
        html`<g class="robot ${scene.isPoseOld ? "old" : ""}" transform=${placed(robot)}
          ><circle r="13" /><path d="M9 0L-6 7L-2 0L-6 -7Z"
        /></g>`
      }
      ${selected?.pose && html`<path class="pin" d="M0 0C-14 -16 -9 -28 0 -28S14 -16 0 0Z" transform="translate(${at(selected.pose)})" />`}
      <g class="ruler" transform="translate(12 ${size.height - 12})">
        <path d="M0 -4V0H${ruler * camera.scale}V-4" />
        <text y="-8">${ruler} m</text>
      </g>
    </svg>
    <div class="zoom">
      <${IconButton} icon="plus" label=${t("Zoom in")} onClick=${() => move(middle, middle, 1.6)} />
      <${IconButton}
        icon="minus"
        label=${t("Zoom out")}
        onClick=${() => move(middle, middle, 1 / 1.6)}
      />
      <${IconButton}
        icon="fit"
        label=${t("Show the whole map")}
        onClick=${() => setMoved(undefined)}
      />
    </div>
  </div>`;
}
