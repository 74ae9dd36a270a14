// A form for the arguments of a capability or a routine, from their JSON Schema.

import { deciding } from "./decisions.js";
import { html } from "./dom.js";
import { toast } from "./link.js";

/** @typedef {import("./dom.js").Json} Json */

/** The types that it allows, apart from null, which an empty field stands for. @param {Json} schema @returns {string[]} */
const typesOf = (schema) =>
  [schema.type ?? (schema.anyOf ?? schema.oneOf ?? []).map(typesOf)]
    .flat(2)
    .filter((type) => type !== "null");

/** Where text is allowed, what is typed stays text: 101 can be the name of a room. @param {string} text @param {string[]} types */
function valueOf(text, types) {
  if (types.includes("string")) return text;
  try {
    return JSON.parse(text);
  } catch (error) {
    if (types.length) throw error;
    return text;
  }
}

/** @param {Json} schema @param {boolean} required @returns {[HTMLElement, () => unknown]} */
function field(schema, required) {
  const types = typesOf(schema);
  const only = types.length === 1 ? types[0] : "";
  const choices = schema.enum ?? (only === "boolean" ? [true, false] : undefined);
  if (choices) {
    const options = choices.map((/** @type {unknown} */ one) => html("option", {}, String(one)));
    const select = html("select", { required }, html("option", { value: "" }), ...options);
    return [select, () => choices[select.selectedIndex - 1]];
  }
  const numeric = ["number", "integer"].includes(only);
  const input = html("input", {
    required,
    type: numeric ? "number" : "text",
    step: only === "number" && "any",
    min: schema.minimum,
    max: schema.maximum,
    placeholder: schema.default ?? (types.includes("string") || numeric ? "" : "JSON"),
  });
  const read = () => (numeric ? input.valueAsNumber : valueOf(input.value, types));
  return [input, () => (input.value === "" ? undefined : read())];
}

/** @param {string} schemaJson @param {string} verb @param {(argumentsJson: string) => unknown} send */
export function argumentsForm(schemaJson, verb, send) {
  const { properties = {}, required = [] } = JSON.parse(schemaJson);
  const fields = Object.entries(properties).map(([name, schema]) => {
    const [input, read] = field(schema, required.includes(name));
    return {
      name,
      read,
      label: html("label", {}, name, input, html("small", {}, schema.description)),
    };
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    try {
      send(JSON.stringify(Object.fromEntries(fields.map(({ name, read }) => [name, read()]))));
    } catch (error) {
      toast(`An argument is not valid JSON: ${/** @type {Error} */ (error).message}`, "bad");
    }
  };
  return html(
    "form",
    { onsubmit },
    ...fields.map(({ label }) => label),
    deciding(html("button", { class: "primary" }, verb)),
  );
}
