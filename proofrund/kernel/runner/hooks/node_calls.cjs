// Lets the other hooks hear a process's calls, without changing what its tests can see.
"use strict";
// Tests may replace these, and count their calls.
const { resolve } = require("path");
const { fileURLToPath } = require("url");
const cwd = process.cwd.bind(process);

const MAX_FRAMES = 60;
let isBusy = false;

// Returns the absolute path for a string, buffer or URL, and "" for a descriptor or anything else.
function pathOf(place) {
  const text = Buffer.isBuffer(place) ? place.toString() : (place?.href ?? place);
  if (typeof text !== "string" || !text) return "";
  if (text.startsWith("file:")) return fileURLToPath(text);
  return text.startsWith("/") ? resolve(text) : resolve(cwd(), text);
}

function filesOnTheStack() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: MAX_FRAMES });
    return new Error().stack.map((site) => site.getFileName() || "");
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

// A listener's own calls are not heard.
function quietly(listen, args) {
  if (isBusy) return;
  isBusy = true;
  try {
    listen(...args);
  } catch (_) {
    // The call goes on as it would without ProofRun.
  }
  isBusy = false;
}

// Gives `listen` the arguments of each of these functions that exists, before it runs.
function watch(owner, names, listen) {
  for (const name of names.filter((each) => owner[each])) {
    owner[name] = new Proxy(owner[name], {
      apply(original, self, args) {
        quietly(listen, args);
        return Reflect.apply(original, self, args);
      },
    });
  }
}

// The same for functions of `fs`, each with a callback, a promise or neither.
function watchFs(names, listen) {
  const fs = require("fs");
  watch(fs, [...names, ...names.map((name) => `${name}Sync`)], listen);
  watch(fs.promises, names, listen);
}

module.exports = { filesOnTheStack, pathOf, quietly, watch, watchFs };
