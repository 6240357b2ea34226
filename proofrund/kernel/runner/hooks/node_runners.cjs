// Hooks whichever test runner this Node process turns out to be. Every Node process of a run loads this file.
"use strict";
const asyncHooks = require("async_hooks");
const fs = require("fs");
const Module = require("module");

// Calls `then` once, before the first call of a method that `matches`. The method has returned before any
// of the project's code runs, so that stack traces stay as they are.
function beforeFirst(owner, name, matches, then) {
  let isDone = false;
  const original = owner[name];
  owner[name] = function (...args) {
    if (!isDone && matches(...args)) {
      isDone = true;
      then();
    }
    return original.apply(this, args);
  };
}

function awaitNodeTest() {
  const hook = (role) => require("./node/node_test.cjs")(role);
  if (process.execArgv.includes("--test")) return hook("parent");
  if ("NODE_TEST_CONTEXT" in process.env && !("PROOFRUN_INSIDE_TESTS" in process.env)) return hook("child");
  // node:test makes an async hook when the first test is declared.
  const isNodeTest = () => /node:internal\/test_runner\/harness/.test(new Error().stack);
  const onExit = (code) => {
    const isLoaded = process.moduleLoadList.includes("NativeModule test");
    if (!code && isLoaded) require("./node/node_test.cjs").leftBeforeTests();
  };
  process.on("exit", onExit);
  beforeFirst(asyncHooks, "createHook", isNodeTest, () => {
    process.off("exit", onExit);
    hook("alone");
  });
}

// Hooks a runner when the first module in its folder loads.
function awaitFolder(pattern, hook) {
  // Node asks for a module's search paths just before it runs the module.
  beforeFirst(Module, "_nodeModulePaths", (folder) => pattern.test(folder), () => require(hook)());
}

function awaitVitest() {
  const script = fs.existsSync(process.argv[1] || "") ? fs.realpathSync(process.argv[1]) : "";
  if (script.endsWith("/vitest/vitest.mjs")) return require("./node/vitest.cjs")(script);
  if ("VITEST" in process.env || "PROOFRUN_INSIDE_TESTS" in process.env) return;
  // Vitest sets this variable, also when a program starts it through its API.
  process.on("exit", () => "VITEST" in process.env && require("./node/record.cjs").mark("vitest", "unreached"));
}

if (require("worker_threads").isMainThread) {
  awaitNodeTest();
  awaitFolder(/\/@jest\/core\/build$/, "./node/jest.cjs");
  awaitFolder(/\/mocha\/lib$/, "./node/mocha.cjs");
  awaitFolder(/\/tape\/lib$/, "./node/tape.cjs");
  awaitVitest();
}
