// Reports the hash of a covered file just before this process overwrites it. `overwrites` reads that.
// It prints nothing and never throws.
"use strict";
const fs = require("fs");
const path = require("path");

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
  const file = path.resolve(name instanceof URL ? decodeURIComponent(name.pathname) : name);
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

function watch(owner, name, position) {
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      try {
        if (!args[2]?.flag?.startsWith("a")) note(args[position]); // `appendFile` calls `writeFile`
      } catch (_) {
        // A new file, a descriptor, or a run that is over.
      }
      return Reflect.apply(original, self, args);
    },
  });
}

if (fs.existsSync(`${reports}/covered`)) {
  for (const [name, position] of Object.entries({ writeFile: 0, copyFile: 1, rename: 1 })) {
    watch(fs, name, position);
    watch(fs, `${name}Sync`, position);
    watch(fs.promises, name, position);
  }
}
