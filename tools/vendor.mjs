// Copies the console's libraries from node_modules, with their licences: `npm run vendor`.
// With --check it changes nothing, and fails if a copy differs.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

const TARGET = "robonix_pilot/ui/web/static/vendor";
const read = (path) => readFileSync(`node_modules/${path}`, "utf8");
const version = (name) => JSON.parse(read(`${name}/package.json`)).version;

/** A browser finds no package by its name, and the console's policy forbids an import map. */
const module = (name, path) =>
  `// ${name} ${version(name)}, from npm. See LICENSE-${name}.\n` +
  read(`${name}/${path}`)
    .replace('from"preact"', 'from"./preact.js"')
    .replace(/\/\/# sourceMappingURL=.*\n?/, "");

const files = {
  "preact.js": module("preact", "dist/preact.module.js"),
  "hooks.js": module("preact", "hooks/dist/hooks.module.js"),
  "htm.js": module("htm", "dist/htm.module.js"),
  "preact.d.ts": 'export * from "preact";\n',
  "hooks.d.ts": 'export * from "preact/hooks";\n',
  "htm.d.ts": 'export { default } from "htm";\n',
  "LICENSE-preact": read("preact/LICENSE"),
  "LICENSE-htm": read("htm/LICENSE"),
};

mkdirSync(TARGET, { recursive: true });
for (const [name, text] of Object.entries(files)) {
  if (!process.argv.includes("--check")) writeFileSync(`${TARGET}/${name}`, text);
  else if (readFileSync(`${TARGET}/${name}`, "utf8") !== text) {
    throw new Error(`${name} differs from its package: run \`npm run vendor\``);
  }
}
