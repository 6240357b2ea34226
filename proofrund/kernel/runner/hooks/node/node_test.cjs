// Records the node:test tests of this process. Each of them is an async resource of type "Test".
"use strict";
const { createHook } = require("async_hooks");
const { existsSync, readFileSync } = require("fs");
const { placeIn, selection } = require("./failures.cjs");
const { atExit, begin, isNested } = require("./record.cjs");

const { env } = process;
const script = process.argv[1] || "node:test";
const source = () => (existsSync(script) ? readFileSync(script, "utf8") : "");
const isOwnTest = (test) => test.constructor.name !== "FileTest" && !test.filtered; // a file reports itself

// Adds a test or group to `found`, and returns its outcome.
function collect(test, path, found) {
  const subtests = test.skipped ? [] : test.subtests.filter(isOwnTest);
  const inside = subtests.map((each) => collect(each, [...path, each.name], found));
  const isGroup = test.reportedType === "suite";
  if (test.endTime === null) {
    // An exit from a group's `after` hook loses nothing.
    if (!test.skipped && !(isGroup && inside.length)) found.finished = false;
    return "skipped";
  }
  let outcome = test.passed ? "passed" : "failed";
  if (test.skipped || test.isTodo || (test.passed && inside.length && !inside.includes("passed"))) {
    outcome = "skipped";
  }
  if (outcome === "failed") {
    const { file = script, line } = test.loc || {};
    const { stack } = (test.error && test.error.cause) || {};
    found.places[path.join(" > ")] = placeIn(file, stack, line);
  }
  if (!isGroup) found.tests.push([path.join(" > "), outcome]);
  else if (outcome === "failed" && !inside.includes("failed")) found.unloadable.push(path.join(" > "));
  return outcome;
}

// Returns the stack frame that called `process.exit`, if any did. Call it from an exit listener.
function exitCaller() {
  const frames = String(new Error().stack).split("\n");
  const at = frames.findIndex((frame) => /\bprocess\.exit\b/.test(frame));
  return at >= 0 ? frames[at + 1] || "" : null;
}

const lineInScript = (frame) => parseInt(frame.split(`/${script.split("/").pop()}:`)[1], 10);
const isOfProject = (frame) => frame !== null && !/[( ]node:|\/node_modules\//.test(frame);

// Every test so far has ended. True if the exit may have kept the file from declaring more.
function leftBetweenTests(root, frame) {
  if (!isOfProject(frame) || root.hooks.after.some((hook) => hook.startTime)) return false;
  if (!/(^|[;=]) ?await\b/m.test(source())) return false; // with none at the top level, the file declared its tests at once
  const line = lineInScript(frame);
  const rest = source().split("\n").slice(line - 1).join("\n").replace(/.*\bexit\b/, "");
  return !line || /(^|;) ?await\b/m.test(rest);
}

// Skips each test that is not wanted. A test that runs keeps all its subtests.
function skipOthers(prototype, only) {
  const { run } = prototype;
  const pathOf = (test) => (test.parent ? [...pathOf(test.parent), test.name] : []);
  prototype.run = function (...args) {
    const isOutermost = this.parent && (!this.parent.parent || this.parent.reportedType === "suite");
    if (isOutermost && Object.getPrototypeOf(this) === prototype && !only.has(pathOf(this).join(" > "))) {
      this.fn = () => {};
      this.skip();
    }
    return run.apply(this, args);
  };
}

// The role is "parent" for `node --test`, "child" for a file that it starts, and otherwise "alone".
module.exports = (role) => {
  if (isNested("node:test")) return;
  const save = begin("node:test");
  const seen = [];
  const enter = () => (env.PROOFRUN_INSIDE_TESTS = "1");
  if (role === "child") enter();
  const hook = createHook({
    init(_id, type, _trigger, test) {
      if (type !== "Test" || !isOwnTest(test)) return;
      seen.push(test);
      if (role === "parent" && seen.length === 1) return; // the root, whose files are not nested
      const only = role !== "parent" && selection("node:test");
      if (only) skipOthers(Object.getPrototypeOf(test), only); // this test is the root
      enter();
      hook.disable(); // the other tests are found from this one
    },
  }).enable();

  atExit("node:test", save, (code) => {
    const found = { tests: [], places: {}, unloadable: [], finished: true };
    const frame = exitCaller();
    const root = seen.length ? seen[0].root : { subtests: [] };
    for (const test of root.subtests.filter(isOwnTest)) collect(test, [test.name], found);
    const hasFailure = found.unloadable.length || found.tests.some(([, outcome]) => outcome === "failed");
    const isFile = role === "child" || (role === "alone" && seen.length);
    if (isFile && code && !hasFailure) found.unloadable.push(script);
    else if (role === "child" && !seen.length && frame !== null && !lineInScript(frame)) found.finished = false;
    else if (isFile && !code && found.tests.length && leftBetweenTests(root, frame)) found.finished = false;
    save(found);
  });
};

// For a file run without `--test`, which loaded node:test and left before its first test.
module.exports.leftBeforeTests = () => {
  const frame = exitCaller();
  if (isOfProject(frame) && !isNested("node:test")) begin("node:test", { finished: !!lineInScript(frame) });
};
