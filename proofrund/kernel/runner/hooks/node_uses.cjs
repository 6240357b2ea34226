// Reports which of the project's files a Node process used, and which project file made it do so.
// It prints nothing and never throws. `kernel/sources/uses.py` explains each kind of use.
"use strict";
const childProcess = require("child_process");
const fs = require("fs");
const { basename, resolve } = require("path");
const { filesOnTheStack, pathOf, quietly, watch, watchFs } = require("./node_calls.cjs");

const { existsSync, readFileSync } = fs; // tests may patch these
const MODULE = /\.([cm]?[jt]sx?|vue|svelte)$/;
const isInsideATest = () => "PROOFRUN_INSIDE_TESTS" in process.env || "NODE_TEST_CONTEXT" in process.env;

module.exports = function reportUses(top, report, isInstalled) {
  const seen = new Set();

  // Returns the path from the project's root, or "" for anything that is not the project's.
  function nameOf(place) {
    const file = typeof place === "string" && place.startsWith("node:") ? "" : pathOf(place);
    return file.startsWith(`${top}/`) && !isInstalled(file) ? file.slice(top.length + 1) : "";
  }
  const callers = () => [...new Set(filesOnTheStack().map(nameOf).filter(Boolean))];

  function note(...use) {
    const text = use.join("\n");
    if (!seen.has(text)) report("use", text);
    seen.add(text);
  }

  function read(place) {
    const name = nameOf(place);
    if (!name) return;
    const stems = [name, name.replace(MODULE, ""), name.replace(/\/index\.\w+$/, "")];
    const position = process.argv.findIndex((word) => stems.includes(nameOf(word.split("=").pop())));
    const [by = "", ...outer] = callers();
    if (!MODULE.test(name)) {
      // A stack shows no arguments, so the path is taken to come from the caller that spells it out.
      const spells = (file) => readFileSync(`${top}/${file}`, "utf8").includes(basename(name));
      const giver = position > 0 ? "" : by && !spells(by) ? outer.find(spells) : undefined;
      note(giver === undefined ? "opened" : "handed", name, giver ?? by);
    } else if (position < 1 || by) note("loaded", name, by);
    else if (isInsideATest()) note("started", name, "");
    else note(position < process.argv.length - 1 ? "program" : "script", name, "");
  }

  function started(words, folder) {
    if (!isInsideATest()) return;
    const [by = ""] = callers();
    if (by) note("started", "", by); // a runner's own workers do not count
    for (const word of words.flat().filter((each) => typeof each === "string")) {
      for (const file of [word, ...word.split(/\s+/)].map((part) => resolve(pathOf(folder || "."), part))) {
        if (nameOf(file) && existsSync(file)) note("started", nameOf(file), by);
      }
    }
  }

  // What a program throws on purpose is a judgement, and no crash.
  function crashed(error) {
    if (![TypeError, RangeError, ReferenceError, SyntaxError].includes(error.constructor)) return;
    const files = error.stack.match(/(file:\/\/)?\/[^\n()]*?(?=:\d+:\d+)/g);
    note("crashed", files.filter((file) => existsSync(`${top}/${nameOf(file)}`)).map(nameOf).find(Boolean), "");
  }

  watchFs(["open", "readFile", "createReadStream"], read);
  watch(childProcess.ChildProcess.prototype, ["spawn"], ({ args, cwd }) => started(args, cwd));
  watch(childProcess, ["spawnSync", "execSync", "execFileSync"], (...args) => {
    started(args, args.find((each) => each?.cwd)?.cwd);
  });
  process.on("uncaughtExceptionMonitor", (error) => quietly(crashed, [error]));
};
