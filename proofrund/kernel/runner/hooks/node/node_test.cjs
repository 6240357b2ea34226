// Records the node:test tests of this process. Each of them is an async resource of type "Test".
"use strict";
const { createHook } = require("async_hooks");
const { atExit, begin, isNested } = require("./record.cjs");

const { env } = process;
const script = process.argv[1] || "node:test";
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
  if (!isGroup) found.tests.push([path.join(" > "), outcome]);
  else if (outcome === "failed" && !inside.includes("failed")) found.unloadable.push(path.join(" > "));
  return outcome;
}

// True if a file other than the test file called `process.exit`. Call it from an exit listener.
function isExitFromElsewhere() {
  const frames = String(new Error().stack).split("\n");
  const at = frames.findIndex((frame) => /\bprocess\.exit\b/.test(frame));
  return at >= 0 && !(frames[at + 1] || "").includes(`/${script.split("/").pop()}:`);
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
      enter();
      hook.disable(); // the other tests are found from this one
    },
  }).enable();

  atExit("node:test", save, (code) => {
    const found = { tests: [], unloadable: [], finished: true };
    const root = seen.length ? seen[0].root : { subtests: [] };
    for (const test of root.subtests.filter(isOwnTest)) collect(test, [test.name], found);
    const hasFailure = found.unloadable.length || found.tests.some(([, outcome]) => outcome === "failed");
    const isFile = role === "child" || (role === "alone" && seen.length);
    if (isFile && code && !hasFailure) found.unloadable.push(script);
    else if (role === "child" && !seen.length && isExitFromElsewhere()) found.finished = false;
    save(found);
  });
};
