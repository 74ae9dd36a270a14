// Fields for the arguments of a capability or a routine, from their JSON Schema.

import { t } from "../language.js";
import { html } from "../ui.js";
import { spaced, titled } from "../words.js";
import { IconButton } from "./basics.js";

/** @typedef {import("../ui.js").Json} Json */

const MAX_DEPTH = 6; // a schema can refer to itself

/** Without references, and without null, which an empty field stands for. @param {Json} schema @param {Json} root @returns {Json} */
function formOf(schema, root) {
  const path = String(schema?.$ref ?? "")
    .split("/")
    .slice(1);
  const whole = {
    ...(path.length ? path.reduce((part, name) => part?.[name], root) : {}),
    ...schema,
  };
  const options = (whole.anyOf ?? whole.oneOf ?? []).filter(
    (/** @type {Json} */ one) => one.type !== "null",
  );
  if (options.length === 1) return { ...whole, ...formOf(options[0], root) };
  const types = [whole.type ?? options.map((/** @type {Json} */ one) => one.type)]
    .flat(2)
    .filter((type) => type && type !== "null");
  const kind = types.length === 1 ? types[0] : "";
  const choices = whole.enum ?? (kind === "boolean" ? [true, false] : undefined);
  return { ...whole, types, kind, choices };
}

/**
 * What the fields hold, as the argument. Nothing if they are empty. Throws if JSON is needed, and it is none.
 * @param {Json} schema @param {any} held @param {Json} root @returns {any}
 */
export function valueOf(schema, held, root = schema) {
  if (held === undefined || held === "") return undefined;
  const { kind, types, choices, properties, items } = formOf(schema, root);
  if (choices) return choices.find((/** @type {unknown} */ one) => JSON.stringify(one) === held);
  if (Array.isArray(held))
    return held.map((one) => valueOf(items, one, root)).filter((one) => one !== undefined);
  if (typeof held === "object") {
    const entries = Object.keys(held).map((name) => [
      name,
      valueOf(properties[name], held[name], root),
    ]);
    const given = entries.filter(([, value]) => value !== undefined);
    return given.length ? Object.fromEntries(given) : undefined;
  }
  if (["number", "integer"].includes(kind)) return Number(held);
  // Where text is allowed, what is typed stays text: 101 can be the name of a room.
  if (types.includes("string")) return held;
  try {
    return JSON.parse(held);
  } catch (error) {
    if (types.length) throw error;
    return held;
  }
}

/** @param {Json} props */
export function Fields({ schema, root = schema, held = {}, set, required = true, depth = 0 }) {
  const form = formOf(schema, root);
  return Object.entries(form.properties ?? {}).map(
    ([name, inner]) =>
      html`<${Field}
        key=${name}
        title=${titled(name)}
        schema=${inner}
        root=${root}
        held=${held[name]}
        depth=${depth + 1}
        required=${required && form.required?.includes(name)}
        set=${(/** @type {unknown} */ value) => set({ ...held, [name]: value })}
      />`,
  );
}

/** @param {Json} props @returns {unknown} */
function List({ title, form, root, required, held = required ? [""] : [], set, depth }) {
  /** @type {unknown[]} */
  const items = held;
  return html`${items.map(
      (item, at) =>
        html`<div class="line item">
          <${Field}
            title=${`${title} ${at + 1}`}
            schema=${form.items ?? {}}
            required=${true}
            held=${item || undefined}
            depth=${depth + 1}
            root=${root}
            set=${(/** @type {unknown} */ value) => set(items.with(at, value))}
          />
          <${IconButton}
            icon="close"
            label=${t("Remove")}
            onClick=${() => set(items.toSpliced(at, 1))}
          />
        </div>`,
    )}
    <button
      type="button"
      disabled=${items.length >= form.maxItems}
      onClick=${() => set([...items, ""])}
    >
      ${t("Add")}
    </button>`;
}

/** @param {Json} props @returns {unknown} */
function Field(props) {
  const { title, schema, root, required, held, set, depth } = props;
  const form = formOf(schema, root);
  const name = html`<span>${title}${required && html` <em>${t("required")}</em>`}</span>`;
  const hint = form.description && html`<small>${form.description}</small>`;
  if (depth < MAX_DEPTH && !form.choices && (form.kind === "array" || form.properties)) {
    const inner = form.properties
      ? html`<${Fields} ...${props} />`
      : html`<${List} ...${props} form=${form} />`;
    return html`<fieldset>
      <legend>${name}</legend>
      ${hint}${inner}
    </fieldset>`;
  }
  const common = {
    required,
    value: held ?? "",
    onInput: (/** @type {Json} */ event) => set(event.currentTarget.value),
  };
  const numeric = ["number", "integer"].includes(form.kind);
  const words = (/** @type {unknown} */ one) =>
    one === true ? t("yes") : one === false ? t("no") : spaced(String(one));
  const input = form.choices
    ? html`<select ...${common}>
        <option value="">${form.default === undefined ? "" : `(${words(form.default)})`}</option>
        ${form.choices.map((/** @type {unknown} */ one) => html`<option value=${JSON.stringify(one)}>${words(one)}</option>`)}
      </select>`
    : html`<input
        ...${common}
        type=${numeric ? "number" : "text"}
        step=${form.kind === "number" ? "any" : undefined}
        min=${form.minimum}
        max=${form.maximum}
        placeholder=${String(form.default ?? (numeric || form.types.includes("string") ? "" : "JSON"))}
      />`;
  return html`<label>${name}${input}${hint}</label>`;
}
