// Records Mocha's sessions from the events of its suites and runners, whichever reporter it uses.
// With --parallel each worker records its own files, since only it knows the tests that a hook held back.
"use strict";
const { existsSync } = require("fs");
const { resolve } = require("path");
const afterLoad = require("./after_load.cjs");
const { placeIn, selection } = require("./failures.cjs");
const { atExit, begin, hasBegun, isImportError, isNested } = require("./record.cjs");

const { env } = process;
const original = (test) => test._retriedTest || test; // a retry runs a copy
const titles = (test) => (test.parent ? [...titles(test.parent), test.title] : []);
const nameOf = (test) => [test.file && resolve(test.file), ...titles(test)].filter(Boolean).join(" > ");

// Mocha reports a failed hook in place of its tests. They are failed here, so that their ids stay the same.
function testsFailedBy(hook, runner, outcomes) {
  const found = [];
  hook.parent.eachTest((test) => {
    const isSelected = test.fullTitle().search(runner._grep) >= 0 !== Boolean(runner._invert);
    if (isSelected && !test.isPending() && !outcomes.has(original(test))) found.push(test);
  });
  const last = [...outcomes.keys()].pop();
  return /^"after/.test(hook.title) && last ? [last, ...found] : found;
}

class Session {
  constructor() {
    this.write = begin("mocha", { starting: true });
    this.outcomes = new Map();
    this.places = {};
    this.unloadable = [];
    this.unnamedFailed = 0;
    this.runner = null;
    this.loading = null;
    this.hasEnded = false;
  }

  // A file is saved as unloadable while it loads, since a worker outlives such a failure.
  save() {
    this.write({
      tests: [...this.outcomes].map(([test, outcome]) => [nameOf(test), outcome]),
      places: this.places,
      unloadable: this.loading ? [this.loading] : this.unloadable,
      unnamed_failed: this.unnamedFailed,
      starting: !this.runner && !this.loading,
      finished: this.hasEnded || Boolean(this.loading),
      retry_key: process.execPath,
    });
  }

  note(test, outcome) {
    if (this.outcomes.get(original(test)) !== "failed") this.outcomes.set(original(test), outcome);
  }

  noteFailure(failed, error) {
    let tests = failed.type === "test" ? [failed] : [];
    if (failed.type === "hook") tests = testsFailedBy(failed, this.runner, this.outcomes);
    for (const test of tests) {
      this.note(test, "failed");
      this.places[nameOf(test)] = placeIn(test.file && resolve(test.file), error && error.stack);
    }
    if (!tests.length) this.unnamedFailed++;
    else if (isImportError(error)) this.unloadable.push(nameOf(failed));
  }

  hear(event, test, error) {
    const { runner } = this;
    const isParallel = runner.isParallelMode && runner.isParallelMode();
    if (event === "start" && !isParallel) env.PROOFRUN_INSIDE_TESTS = "1";
    else if (event === "end") {
      this.hasEnded = true;
      delete env.PROOFRUN_INSIDE_TESTS;
    } else if (isParallel && test && test.type) return;
    else if (event === "pass") this.note(test, runner._opts && runner._opts.dryRun ? "skipped" : "passed");
    else if (event === "pending") this.note(test, "skipped");
    else if (event === "fail") this.noteFailure(test, error);
    if (event === "start" || this.hasEnded) this.save();
  }
}

function before(owner, method, listener) {
  const wrapped = owner.prototype[method];
  owner.prototype[method] = function (...args) {
    try {
      listener(this, ...args);
    } catch (_) {
      // The run goes on as it would without ProofRun.
    }
    return wrapped.apply(this, args);
  };
}

function keepWanted(suite, only) {
  suite.tests = suite.tests.filter((test) => only.has(nameOf(test)));
  for (const inner of suite.suites) keepWanted(inner, only);
}

function follow({ exports: Mocha }) {
  if (isNested("mocha")) return;
  let session = null;
  let isSetUp = false;
  before(Mocha, "ui", () => (isSetUp = true));
  const only = selection("mocha");
  if (only) before(Mocha.Runner, "run", (runner) => isNested("mocha") || keepWanted(runner.suite, only));
  before(Mocha.Suite, "emit", (_suite, event, _context, file) => {
    const isLoad = event === "pre-require" || event === "post-require";
    if (!isLoad || !file || !existsSync(file) || isNested("mocha")) return;
    if (event === "pre-require" && (!session || session.runner || session.loading)) session = new Session();
    session.loading = event === "pre-require" ? resolve(file) : null;
    session.save();
  });
  before(Mocha.Runner, "emit", (runner, event, ...args) => {
    if (event === "start" && !isNested("mocha")) {
      if (!session || (session.runner && session.runner !== runner)) session = new Session();
      Object.assign(session, { runner, loading: null });
    }
    if (session && session.runner === runner) session.hear(event, ...args);
  });
  atExit("mocha", (fields) => session && session.write(fields), (code) => {
    // It found no test file, for one. A pipe would hide that.
    if (!session) return code && isSetUp && !hasBegun() && new Session();
    if (!code && !("MOCHA_WORKER_ID" in env)) session.loading = null; // the file did not fail, but left
    session.save();
  });
}

module.exports = () => afterLoad(/\/mocha\/lib\/mocha\.c?js$/, follow);
