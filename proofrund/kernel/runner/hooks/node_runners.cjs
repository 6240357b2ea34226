// Makes Jest and Vitest also write a JSON report. Every Node process of a run loads this file.
"use strict";
const fs = require("fs");
const path = require("path");

function runnerOf(script) {
  const real = fs.existsSync(script) ? fs.realpathSync(script) : script;
  if (/[\\/](jest|jest-cli)[\\/]bin[\\/]jest(\.js)?$/.test(real)) return "jest";
  return /[\\/]vitest[\\/]vitest\.mjs$/.test(real) ? "vitest" : null;
}

function hook(runner, args) {
  const has = (pattern) => args.some((arg) => pattern.test(arg));
  if (has(/^(-v|-h|--(version|help|init|listTests|showConfig|clearCache|clear-cache))$/)) return;
  if (runner === "vitest" && /^(list|bench|init)$/.test(args[0])) return;
  const nested = ["PROOFRUN_INSIDE_TESTS", "PYTEST_CURRENT_TEST", "NODE_TEST_CONTEXT"].some(
    (name) => name in process.env,
  );
  process.env.PROOFRUN_INSIDE_TESTS = "1";
  if (nested) return;

  const report = path.join(process.env.PROOFRUN_REPORTS, `${Date.now()}000-${process.pid}.${runner}`);
  const hasOwnReport = has(/^--(json|output-?file)|^(--reporter=)?json$/i);
  let added;
  if (runner === "jest") {
    added = hasOwnReport ? (has(/verbose/) ? [] : ["--verbose=true"]) : ["--json", `--outputFile=${report}`];
  } else if (process.env.PROOFRUN_KEEP_REPORTERS && !has(/^--reporter/)) {
    return; // --reporter would replace the configured reporter that writes the JUnit file
  } else {
    added = ["--reporter=verbose", ...(hasOwnReport ? [] : ["--reporter=json", `--outputFile.json=${report}`])];
  }
  if (!hasOwnReport) fs.writeFileSync(report, ""); // still empty afterwards, if the runner dies
  const end = args.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end + 2, 0, ...added);
}

try {
  const runner = require("worker_threads").isMainThread && runnerOf(process.argv[1] || "");
  if (runner && "PROOFRUN_KEEP_REPORTERS" in process.env) hook(runner, process.argv.slice(2));
} catch (_) {
  // The printed output is read instead.
}
