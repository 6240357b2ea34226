// Finds where a test failed, and says which tests a rerun wants.
"use strict";
const { existsSync, readFileSync } = require("fs");
const { relative, resolve } = require("path");
const { fileURLToPath, pathToFileURL } = require("url");

// Returns the file with the deepest line that the stack has in it, or else with `otherwise`.
function placeIn(fileOrUrl, stack, otherwise) {
  const file = String(fileOrUrl).startsWith("file:") ? fileURLToPath(fileOrUrl) : String(fileOrUrl || "");
  const frames = file ? String(stack).split("\n").filter((line) => /^\s*(\x1b\[\d+m\s*)*at /.test(line)) : [];
  const short = relative("", file); // as Mocha writes it
  const spellings = [file, pathToFileURL(file).href, `(${short}`, ` ${short}`, `file://${short}`];
  for (const frame of frames) {
    const after = spellings.map((each) => frame.split(`${each}:`)[1]).find(Boolean) || "";
    if (/^\d{1,9}\b/.test(after)) return [file, parseInt(after, 10)];
  }
  return [file, Number.isInteger(otherwise) ? otherwise : 0];
}

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

// Returns the wanted tests, or null if all are. `results/selection.py` lists them.
function selection(runner) {
  const list = `${process.env.PROOFRUN_REPORTS}/only-tests`;
  const { roots, names: byRunner = {} } = existsSync(list) ? JSON.parse(readFileSync(list, "utf8")) : {};
  const names = byRunner[runner] || [];
  if (!names.length) return null;
  const stable = (name) => roots.reduce((rest, root) => rest.split(`${root}/`).join("").split(root).join("."), name);
  const parts = names.map((name) => name.split(" > "));
  const groups = new Set(parts.flatMap((path) => path.map((_, at) => path.slice(0, at + 1).join(" > "))));
  const titles = parts.map((path) => path.slice(1).map(escaped).join(" (?:> )?"));
  return {
    // True for a wanted test, and for whatever holds one.
    has: (name) => groups.has(stable(name)),
    // These two are for the runners whose names begin with the file.
    files: [...new Set(parts.map(([file]) => resolve(roots[0] || "/", file)))],
    pattern: `^ ?(?:${titles.join("|")})$`,
  };
}

module.exports = { placeIn, selection };
