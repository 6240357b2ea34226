// Writes a runner's session to the run's folder for reports. `results/recorded.py` reads it.
"use strict";
const { writeFileSync } = require("fs"); // tests may patch these
const { stringify } = JSON;
const { env } = process;
const reports = env.PROOFRUN_REPORTS;

function write(name, text) {
  try {
    writeFileSync(`${reports}/${name}`, text);
  } catch (_) {
    // The run is over, or this process is in a sandbox.
  }
}

const mark = (runner, kind) => write(`${runner}.${kind}`, "");

// True if a test started this process.
function isNested(runner) {
  const nested = "PROOFRUN_INSIDE_TESTS" in env || "PYTEST_CURRENT_TEST" in env;
  if (nested) mark(runner, "nested");
  return nested;
}

// A lone surrogate is not valid in the JSON that ProofRun reads.
const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);

// True for a missing module, which stops a test before it reaches the code that it tests.
const isImportError = (error) => Boolean(error) && /^(ERR_)?MODULE_NOT_FOUND$/.test(error.code);

let sessions = 0;
const hasBegun = () => sessions > 0;

// Returns a function that saves the session. It is saved now too, so a process that dies leaves it unfinished.
function begin(runner, first = {}) {
  sessions++;
  const name = `${Date.now()}000-${process.pid}-${Math.random().toString(36).slice(2)}.session`;
  const save = (fields) => write(name, stringify({ runner, ...fields }, wellFormed));
  save(first);
  return save;
}

// Runs `conclude` at exit. If it throws, the runner has changed, and its printed output is read instead.
function atExit(runner, save, conclude) {
  process.on("exit", (code) => {
    try {
      conclude(code);
    } catch (_) {
      save({ discarded: true });
      mark(runner, "unreached");
    }
  });
}

module.exports = { atExit, begin, hasBegun, isImportError, isNested, mark };
