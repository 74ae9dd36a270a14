// A form for the arguments of a capability or a routine, from their JSON Schema.

import { html } from "./dom.js";
import { toast } from "./link.js";

/** @typedef {import("./dom.js").Json} Json */

/** @param {Json} schema @param {boolean} required @returns {[HTMLElement, () => unknown]} */
function field(schema, required) {
  const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  if (choices) {
    const options = choices.map((/** @type {unknown} */ one) => html("option", {}, String(one)));
    const select = html("select", { required }, html("option", { value: "" }), ...options);
    return [select, () => choices[select.selectedIndex - 1]];
  }
  const isText = schema.type === "string";
  const numeric = ["number", "integer"].includes(schema.type);
  const input = html("input", {
    required,
    type: numeric ? "number" : "text",
    step: schema.type === "number" && "any",
    min: schema.minimum,
    max: schema.maximum,
    placeholder: schema.default ?? (isText || numeric ? "" : "JSON"),
  });
  const read = () =>
    isText ? input.value : numeric ? input.valueAsNumber : JSON.parse(input.value);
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
    html("button", { class: "primary" }, verb),
  );
}
