// Records Jest's sessions, whichever program starts them and whichever reporters they use.
"use strict";
const Module = require("module");
const { placeIn, selection } = require("./failures.cjs");
const { atExit, begin, isNested, mark } = require("./record.cjs");

const { env } = process;
let current = null;

function outcomesOf(files) {
  const found = { tests: [], places: {}, unloadable: [], unnamed_failed: 0, retry_key: process.execPath };
  for (const { testFilePath, testResults, testExecError } of files) {
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const name = [testFilePath, ...ancestorTitles, title].filter(Boolean).join(" > ");
      found.tests.push([name, status === "passed" || status === "failed" ? status : "skipped"]);
      if (status === "failed") found.places[name] = placeIn(testFilePath, failureMessages);
    }
    if (testExecError && !testResults.length) found.unloadable.push(testFilePath);
    else if (testExecError && testResults.every((test) => test.status !== "failed")) found.unnamed_failed++;
  }
  return found;
}

function start() {
  const save = begin("jest", { starting: true });
  const session = { save, state: "starting", results: { testResults: [] } };
  atExit("jest", save, (code) => {
    const { state, results } = session;
    // Jest itself exits with a failure when it finds no test, and after --bail.
    const gaveUp = code !== 0 && (state === "starting" || results.numFailedTests > 0);
    const finished = state === "finished" || (state !== "crashed" && gaveUp);
    save({ ...outcomesOf(results.testResults), finished, starting: !finished && state !== "running" });
  });
  return session;
}

// It is not `async`, which would add a frame to the stack traces that Jest prints.
const wrapRun = (runCLI) =>
  function (argv, ...rest) {
    if (argv.showConfig || argv.clearCache || argv.listTests || isNested("jest")) return runCLI(argv, ...rest);
    const session = (current = start());
    env.PROOFRUN_INSIDE_TESTS = "1";
    const end = () => {
      if (session.state === "starting") session.state = "crashed";
      current = null;
      delete env.PROOFRUN_INSIDE_TESTS;
    };
    const only = selection("jest");
    const narrowed = only && { _: only.files, runTestsByPath: true, testNamePattern: only.pattern, passWithNoTests: true };
    return runCLI(only ? { ...argv, ...narrowed } : argv, ...rest).then(
      (outcome) => {
        Object.assign(session, { state: "finished", results: outcome.results });
        end();
        return outcome;
      },
      (error) => {
        end();
        throw error;
      },
    );
  };

// Jest adds each file's results to this object as they arrive.
const wrapTotals = (makeEmpty) => () => {
  const results = makeEmpty();
  if (current && current.state === "starting") {
    Object.assign(current, { state: "running", results });
    current.save({});
  }
  return results;
};

const WRAPPERS = {
  core: ["runCLI", wrapRun],
  "test-result": ["makeEmptyAggregatedTestResult", wrapTotals],
};

module.exports = () => {
  let isWrapped = false;
  process.on("exit", () => isWrapped || isNested("jest") || mark("jest", "unreached"));
  const load = Module._extensions[".js"];
  Module._extensions[".js"] = function (module, file, ...rest) {
    const loaded = load.call(this, module, file, ...rest);
    const found = /\/@jest\/(core|test-result)\/build\/(?:index|jest)\.js$/.exec(file); // jest.js before 28
    const [name, wrap] = found ? WRAPPERS[found[1]] : [];
    if (found && module.exports[name]) {
      isWrapped = isWrapped || name === "runCLI";
      // The exports cannot be redefined, so they are copied.
      const copy = Object.getOwnPropertyDescriptors(module.exports);
      copy[name] = { value: wrap(module.exports[name]), enumerable: true };
      module.exports = Object.defineProperties({}, copy);
    }
    return loaded;
  };
};
