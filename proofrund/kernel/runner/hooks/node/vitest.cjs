// Records a Vitest session from Vitest's own state, whichever reporters it uses.
"use strict";
const Module = require("module");
const { pathToFileURL } = require("url");
const { placeIn, selection } = require("./failures.cjs");
const { atExit, begin, isNested, mark } = require("./record.cjs");

const OUTCOMES = { pass: "passed", fail: "failed" };
const stateOf = (task) => (task.result ? task.result.state : task.mode);
const testsOf = (task, path) =>
  task.tasks ? task.tasks.flatMap((each) => testsOf(each, [...path, each.name])) : [[path, stateOf(task), task]];

function outcomesOf(files, hasEnded) {
  const found = { tests: [], places: {}, unloadable: [], unnamed_failed: 0, retry_key: process.execPath };
  let isWaiting = false;
  for (const file of files) {
    const tests = testsOf(file, [file.filepath]);
    for (const [path, state, { result, location }] of tests) {
      const name = path.filter(Boolean).join(" > ");
      found.tests.push([name, OUTCOMES[state] || "skipped"]);
      if (state === "fail") {
        const stacks = (result.errors || []).map((error) => error && error.stack);
        found.places[name] = placeIn(file.filepath, stacks.join("\n"), location && location.line);
      }
      isWaiting = isWaiting || state === "run" || state === "queued";
    }
    if (stateOf(file) !== "fail") continue;
    if (!tests.length) found.unloadable.push(file.filepath);
    else if (tests.every(([, state]) => state !== "fail")) found.unnamed_failed++; // a hook failed
  }
  // A worker that dies leaves its tests waiting, and so does --bail.
  return { ...found, finished: hasEnded && (!isWaiting || files.some((file) => stateOf(file) === "fail")) };
}

let isFollowing = false;

function follow(vitest) {
  if (isFollowing || !vitest || !vitest.report) return;
  isFollowing = true;
  const save = begin("vitest");
  const { report } = vitest;
  let hasEnded = false;
  vitest.report = function (event, ...args) {
    hasEnded = hasEnded || event === "onFinished" || event === "onTestRunEnd";
    return report.call(this, event, ...args);
  };
  atExit("vitest", save, () => {
    const { state } = vitest;
    save(outcomesOf(state.getFiles(), hasEnded || !state.getPaths().length));
  });
}

// Vitest does not export its main class, but gives the instance to its reporters and its sequencer.
async function patch(script) {
  const load = (name) => import(new URL(`dist/${name}.js`, pathToFileURL(script)).href);
  const api = await load("node");
  const { ReportersMap } = api.ReportersMap ? api : await load("reporters");
  const before = (owner, method, vitestOf) => {
    const original = owner.prototype[method];
    if (!original) return;
    owner.prototype[method] = function (...args) {
      follow(vitestOf(this, ...args));
      return original.apply(this, args);
    };
  };
  for (const reporter of Object.values(ReportersMap)) before(reporter, "onInit", (_, vitest) => vitest);
  before(api.BaseSequencer, "sort", (sequencer) => sequencer.ctx);
}

// Vitest refuses an option that is given twice, and takes no filter after `--`.
function narrow(only) {
  const lacks = (option) => !process.argv.some((word) => option.test(word));
  if (!lacks(/^--$/)) return;
  process.argv.push(...only.files);
  if (lacks(/^(-t|--test-?name-?pattern)(=|$)/i)) process.argv.push(`--testNamePattern=${only.pattern}`);
  if (lacks(/^--pass-?with-?no-?tests/i)) process.argv.push("--passWithNoTests");
}

module.exports = (script) => {
  if (/^(list|bench|init|-v|-h|--version|--help)$/.test(process.argv[2]) || isNested("vitest")) return;
  process.env.PROOFRUN_INSIDE_TESTS = "1";
  process.on("exit", () => isFollowing || mark("vitest", "unreached"));
  const only = selection("vitest");
  if (only) narrow(only);
  const { runMain } = Module;
  Module.runMain = (...args) => {
    const run = () => runMain.apply(Module, args);
    patch(script).then(run, run);
  };
};
