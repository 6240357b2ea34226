// Records the tape tests of this process from their own events, whatever becomes of the TAP that it prints.
"use strict";
const { existsSync } = require("fs");
const { resolve } = require("path");
const afterLoad = require("./after_load.cjs");
const { placeIn, selection } = require("./failures.cjs");
const { atExit, begin, hasBegun, isImportError, isNested } = require("./record.cjs");

const { env } = process;
let file = process.argv[1] || "a test file";
let lastStarted = null;

function watch(test, path) {
  const state = { test, name: path.join(" > "), subtests: [], asserts: new Set(), hasStarted: false, file };
  test.on("prerun", () => {
    state.hasStarted = true;
    lastStarted = state;
    env.PROOFRUN_INSIDE_TESTS = "1";
  });
  test.on("test", (subtest) => state.subtests.push(watch(subtest, [...path, subtest.name])));
  test.on("result", (result) => {
    if (typeof result === "string") return; // a comment
    if (result.todo || (result.skip && result.ok)) state.asserts.add("skipped");
    else state.asserts.add(result.ok ? "passed" : "failed");
    const at = !result.ok && !result.todo && /(?:^|\()((?:file:)?\/.+):(\d{1,9}):\d+\)?$/.exec(result.at);
    if (at && !state.place) state.place = placeIn(at[1], "", Number(at[2]));
  });
  test.on("end", () => (state.hasEnded = true));
  return state;
}

// Adds a test and its subtests to `found`, and returns its outcome.
function collect(state, found) {
  if (!state.hasStarted) {
    found.finished = found.finished && Boolean(state.test._skip);
    return "skipped";
  }
  const inside = new Set([...state.asserts, ...state.subtests.map((each) => collect(each, found))]);
  let outcome = "passed";
  if (inside.has("failed") || !state.hasEnded) outcome = "failed";
  else if (state.test._skip || state.test._todo || (inside.size && !inside.has("passed"))) outcome = "skipped";
  found.tests.push([state.name, outcome]);
  if (state.place) found.places[state.name] = state.place;
  return outcome;
}

// True if tape was given a file that does not exist. No test has run then, as with any other runner.
function isAbsentArgument(crash) {
  const isNamed = (path) => String(crash.message).startsWith(`Cannot find module '${resolve(path)}'`);
  return isImportError(crash) && process.argv.slice(2).some(isNamed);
}

function outcomesOf(harnesses, code, crash) {
  const found = { tests: [], places: {}, unloadable: [], finished: true };
  if (code && !lastStarted) return { ...found, unloadable: isAbsentArgument(crash) ? [] : [file] };
  if (crash) lastStarted.asserts.add("failed"); // tape catches nothing, so a throw ends the process
  if (crash && !lastStarted.place && existsSync(lastStarted.file)) {
    lastStarted.place = placeIn(resolve(lastStarted.file), crash.stack);
  }
  if (isImportError(crash)) found.unloadable.push(lastStarted.name);
  for (const [results, states] of harnesses) {
    for (const state of states) {
      if (results._only && results._only !== state.test) found.tests.push([state.name, "skipped"]);
      else collect(state, found);
    }
  }
  return found;
}

function follow({ exports: Results }) {
  if (isNested("tape")) return;
  const harnesses = new Map();
  let save = null;
  let crash = null;
  const only = selection("tape");
  const { push } = Results.prototype;
  Results.prototype.push = function (test) {
    if (!harnesses.has(this) && !isNested("tape")) {
      save = save || begin("tape");
      harnesses.set(this, []);
      this.on("done", () => delete env.PROOFRUN_INSIDE_TESTS);
    }
    if (harnesses.has(this) && only && !only.has(test.name)) test._skip = true;
    if (harnesses.has(this)) harnesses.get(this).push(watch(test, [test.name]));
    return push.call(this, test);
  };
  process.on("uncaughtExceptionMonitor", (error) => {
    if (!process.listenerCount("uncaughtException")) crash = error;
  });
  // This must come before tape's own listener, which exits at once.
  atExit("tape", (fields) => save && save(fields), (code) => {
    if (!save && hasBegun()) return; // another runner's test only loaded tape
    save = save || begin("tape");
    save(outcomesOf(harnesses, code, crash));
  });
}

// The `tape` command loads each test file through this module.
function nameFiles(module) {
  const load = module.exports;
  module.exports = (path, ...rest) => load((file = path), ...rest);
}

module.exports = () => {
  if (/\/(\.bin|tape\/bin)\/tape$/.test(file)) {
    file = "a test file";
    afterLoad(/\/tape\/bin\/import-or-require\.js$/, nameFiles);
  }
  afterLoad(/\/tape\/lib\/results\.js$/, follow);
};
