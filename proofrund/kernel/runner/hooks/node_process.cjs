// Reports what each Node process of a run rested on, and then hooks the test runners.
// It prints nothing and never throws. `process_reports` reads what it writes.
"use strict";
const fs = require("fs");
const path = require("path");

// Deno obeys NODE_OPTIONS too, and fails or prompts when a script reads a variable without permission.
const env = typeof Deno === "undefined" ? process.env : {};
const { PROOFRUN_REPORTS: reports, PROOFRUN_REPORT_READS: top, PROOFRUN_REPORT_USES: project } = env;
const { openSync, writeSync, closeSync } = fs; // tests may patch these
const nested = "PROOFRUN_INSIDE_TESTS" in env ? "nested " : "";
const isInstalled = (file) => file.includes("/node_modules/") || file.startsWith(__dirname);

// One write, so that the reports of several processes do not mix.
function report(kind, ...values) {
  try {
    const fd = openSync(`${reports}/processes`, "a", 0o600);
    writeSync(fd, values.map((value) => `${nested}${kind}\0${value}\0`).join(""));
    closeSync(fd);
  } catch (_) {
    // The run is over, or this process is in a sandbox.
  }
}

// inotify names no process, and other systems cannot show reads at all.
function reportReads() {
  const { filesOnTheStack, pathOf, watchFs } = require("./node_calls.cjs");
  const realPath = fs.realpathSync.native;
  const seen = new Set();
  watchFs(["open", "openAsBlob", "readFile", "copyFile", "cp"], (place) => {
    const named = pathOf(place);
    if (!named.startsWith(`${top}/`) || seen.has(named)) return;
    // The packages of a workspace are linked into `node_modules`.
    const file = isInstalled(named) ? realPath(named) : named;
    if (!isInstalled(file)) {
      // Jest indexes every source under its root, and reads those that a test uses again.
      if (filesOnTheStack().some((caller) => caller.includes("/jest-haste-map/"))) return;
      report("opened", file);
    }
    seen.add(named);
  });
}

// Reports the project's optional modules, such as local settings, that `require` did not find.
function reportMissing() {
  const Module = require("module");
  const findPath = Module._findPath;
  const seen = new Set();
  Module._findPath = function (request, folders, ...rest) {
    const found = findPath.call(this, request, folders, ...rest);
    if (!found && /^[./]/.test(request)) {
      const file = path.resolve((folders && folders[0]) || "", request);
      if (!isInstalled(file) && !seen.has(file)) report("missing", file, `${file}.js`, `${file}.json`);
      seen.add(file);
    }
    return found;
  };
}

function reportProcess() {
  const script = process.argv[1] || "";
  report("program", process.execPath);
  report("node folder", process.cwd(), ...(fs.existsSync(script) ? [path.dirname(fs.realpathSync(script))] : []));
  report("node started", Date.now());
  process.on("exit", () => report("module", ...Object.keys(require.cache).filter((file) => !isInstalled(file))));
}

if (reports) {
  try {
    if (require("worker_threads").isMainThread) reportProcess();
    require("./node_overwrites.cjs");
    if (top) reportReads();
    reportMissing();
    require("./node_runners.cjs");
    if (project) require("./node_uses.cjs")(project, report, isInstalled);
  } catch (_) {
    // The command runs as it would without ProofRun.
  }
}
