// Reports the hash of a covered file just before this process overwrites it. `overwrites` reads that.
// It prints nothing and never throws.
"use strict";
const fs = require("fs");
const { pathOf, watchFs } = require("./node_calls.cjs");

const MAX_BYTES = 16 << 20;
const reports = process.env.PROOFRUN_REPORTS;
const { closeSync, openSync, readFileSync, statSync, writeSync } = fs; // tests may patch these
const firstDigests = new Map(); // null for a file that is not reported any more
let root, ignored;

function isCovered(file) {
  if (!root) {
    const [first, ...rest] = readFileSync(`${reports}/covered`, "utf8").split("\0");
    [root, ignored] = [first, new Set([".git", ...rest])];
  }
  const names = file.slice(root.length).split("/");
  return file.startsWith(root) && !names.some((_, at) => ignored.has(names.slice(0, at + 1).join("/")));
}

function note(name) {
  const file = pathOf(name);
  const first = firstDigests.get(file);
  if (first === null || !isCovered(file)) return;
  firstDigests.set(file, null);
  const info = statSync(file);
  if (!info.isFile() || info.size > MAX_BYTES) return;
  const digest = require("crypto").createHash("sha256").update(readFileSync(file)).digest("hex");
  const fd = openSync(`${reports}/overwrites`, "a", 0o600);
  writeSync(fd, `${digest} ${file}\0`);
  closeSync(fd);
  if (!first || first === digest) firstDigests.set(file, digest);
}

if (fs.existsSync(`${reports}/covered`)) {
  // `appendFile` calls `writeFile`.
  watchFs(["writeFile"], (file, _, options) => options?.flag?.startsWith("a") || note(file));
  watchFs(["copyFile", "rename"], (_, target) => note(target));
}
