// Repeats a test for each trial in the plan, and reports what its assertions saw.
// A test file that `probes/javascript.py` has rewritten loads this. `observations.py` describes both formats.
"use strict";
const { openSync, readFileSync, writeSync } = require("fs"); // tests may patch these
const { setTimeout, clearTimeout } = require("timers");
const { performance } = require("perf_hooks");
const { inspect } = require("util");
const vm = require("vm");

const settings = JSON.parse(readFileSync(`${__dirname}/plan.json`, "utf8"));
const out = openSync(`${__dirname}/observations`, "a", 0o600);
const { stringify } = JSON;
const [MAX_REPORTS, MAX_INPUTS, MAX_ITEMS, MAX_TEXT, MAX_DEPTH] = [300, 200, 50, 2000, 5];
const RUNNER_MODULE = /\/node_modules\/(?:tape|mocha|@?jest[^/]*|@?vitest)\/|[._/](?:test|spec)s?[./]/;
const RUNNER_GLOBALS = ["describe", "it", "test", "jest", "vi", "beforeEach"];
const timed = new vm.Script("work()");
const timedContext = vm.createContext({});
const hidden = [];
let current = null;
let givenInHooks = null;

const isVarying = (trial) => ["nearby", "junk", "together", "larger"].includes(trial.kind);
const isThenable = (value) => !!value && typeof value.then === "function";
const isLeaf = (value) => (typeof value === "string" ? value.length <= MAX_TEXT : Number.isFinite(value));
const prototypeOf = Object.getPrototypeOf;
const isPlain = (value) =>
  Array.isArray(value) || (!!value && typeof value === "object" && !prototypeOf(prototypeOf(value) || Object.prototype));

function outcomeOf(error) {
  const isAssertion = error && (error.matcherResult || /Assertion/.test(error.name));
  return isAssertion ? "failed" : `raised ${error && error.name}`;
}

function report(trial, site, outcome, fields) {
  const given = trial.given.splice(0).slice(-MAX_INPUTS);
  if (++trial.reports > MAX_REPORTS && site !== -1) return;
  writeSync(out, `${stringify({ ...fields, test: trial.test, trial: trial.number, site, outcome, given })}\n`);
}

// Returns the value with its strings and numbers changed. It is the same object if none has.
function mapped(value, change, note = () => {}, inKeys = false, depth = 0) {
  if (isLeaf(value)) return change(value);
  if (!depth && (value === null || value === undefined)) note(null);
  if (!isPlain(value) || depth >= MAX_DEPTH) return value;
  const fields = Object.entries(Object.getOwnPropertyDescriptors(value)).filter(([, each]) => each.enumerable);
  if (fields.length > MAX_INPUTS) return value;
  if (fields.length || !depth) note(fields.length ? [fields.length] : null);
  const copy = Array.isArray(value) ? Object.setPrototypeOf(new Array(value.length), prototypeOf(value)) : Object.create(prototypeOf(value));
  let isChanged = false;
  for (const [key, field] of fields) {
    const name = inKeys && !Array.isArray(value) ? change(key) : key;
    const other = "value" in field ? { ...field, value: mapped(field.value, change, note, inKeys, depth + 1) } : field;
    isChanged = isChanged || name !== key || !Object.is(other.value, field.value);
    Object.defineProperty(copy, name, other);
  }
  return isChanged ? copy : value;
}

function enlarged(value, size, more) {
  if (!isPlain(value) || Object.keys(value).length !== size) return value;
  const numbers = [...Array(more).keys()];
  if (Array.isArray(value)) return value.concat(numbers.map((n) => value[n % size]));
  return Object.assign(Object.create(prototypeOf(value)), value, ...numbers.map((n) => ({ [`zq${n}`]: "zq" })));
}

// Returns the value as JSON that is the same in every process.
function described(value, depth = 0) {
  if (typeof value === "string") return value.slice(0, MAX_TEXT);
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (!isPlain(value) || depth >= MAX_DEPTH) {
    const text = inspect(value, { depth: 3, customInspect: false });
    return { "": text.replace(/\n +at .*/g, "").slice(0, MAX_TEXT) };
  }
  const fields = Object.entries(Object.getOwnPropertyDescriptors(value)).filter(([, each]) => each.enumerable);
  const items = fields.slice(0, MAX_ITEMS).map(([key, each]) => [key, described(each.value, depth + 1)]);
  return Array.isArray(value) ? items.map(([, each]) => each) : Object.fromEntries(items);
}

const wrong = (leaf) => (typeof leaf === "number" ? leaf * 2 + 7 : `${[...leaf].reverse().join("")}wrong`);

const holds = (text, value) => new RegExp(`(?<![\\w.:])${String(value).replace(/\W/g, "\\$&")}(?!\\w)`).test(text);

const isTape = (test) => !!test && typeof test._ok === "boolean";

// tape's assertions throw nothing, and mark the test instead. This takes the mark off.
function hasFailedInTape(test) {
  if (!isTape(test) || test._ok) return false;
  return (test._ok = true);
}

// Keeps a tape test open, and its subtests from running, until the function returned is called.
function holdOpen(test) {
  const { end, plan, test: subtest } = test;
  let hasEnded = false;
  test.end = test.plan = () => void (hasEnded = true);
  test.test = (...inputs) => (current && current.number ? undefined : subtest.apply(test, inputs));
  return () => {
    Object.assign(test, { end, plan, test: subtest });
    if (hasEnded) test.end();
  };
}

// Surrounds one assertion. The test goes on after a failure, so that later assertions are seen too.
function check(site, owner) {
  const trial = current;
  const fields = { operands: [] };
  let outcome = "held";
  let thrown = "";
  if (trial && hasFailedInTape(owner)) trial.outcome = "failed";
  const saw = (value) => (trial && fields.operands.push(described(value)), value);
  return {
    saw,
    expected(value) {
      fields.expected = fields.operands.length;
      saw(value);
      if (!trial || trial.kind !== "wrong") return value;
      fields.is_wronged = true;
      const other = mapped(value, wrong);
      return Object.is(other, value) ? "wrong" : other;
    },
    // Where the expected message holds an input, an error that holds the varied one is a new result.
    calling: (body) =>
      like(body, function (...inputs) {
        try {
          return body.apply(this, inputs);
        } catch (error) {
          const message = String(error && error.message).slice(0, MAX_TEXT);
          if (trial && trial.kind === "nearby" && holds(message, trial.new)) thrown = `: ${message}`;
          throw error;
        }
      }),
    fail(error) {
      if (!trial) throw error;
      outcome = outcomeOf(error);
    },
    end() {
      if (!trial) return;
      const failed = thrown && holds(stringify(fields.operands), trial.old) ? `failed${thrown}` : "failed";
      report(trial, site, hasFailedInTape(owner) || outcome === "failed" ? failed : outcome, fields);
    },
  };
}

function varied(leaf, trial) {
  if (trial.kind === "together") return trial.within.includes(leaf) ? leaf.split(trial.old).join(trial.new) : leaf;
  return leaf === trial.old ? trial.new : leaf;
}

// Notes an input of the test, and returns what the trial puts in its place.
function given(value, isPassed = true) {
  const trial = current;
  if (trial && trial.kind === "larger") return isPassed ? enlarged(value, trial.old, trial.new) : value;
  if (trial && isVarying(trial)) return mapped(value, (leaf) => varied(leaf, trial), undefined, true);
  const inputs = trial ? trial.kind === "plain" && trial.given : givenInHooks;
  if (isPassed && inputs && inputs.length < 100 * MAX_INPUTS) mapped(value, (leaf) => (inputs.push(leaf), leaf), (shape) => inputs.push(shape));
  return value;
}

// Returns the function itself, except in the trial that calls it twice.
function callee(target) {
  if (!current || current.kind !== "twice" || typeof target !== "function") return target;
  const isData = (value) => isLeaf(value) || (isPlain(value) && Object.values(value).every(isLeaf));
  const copyOf = (value) => (isLeaf(value) ? value : Array.isArray(value) ? [...value] : { ...value });
  return (...inputs) => (inputs.every(isData) && target(...inputs.map(copyOf)), target(...inputs));
}

// Takes away the runner's variables, globals and arguments, and the stack, until `show`.
function hide(scope) {
  const { process } = scope;
  const isOfRunner = ([name, value]) => !settings.named.includes(name) && new RegExp(settings.hidden).test(`${name}=${value}`);
  const variables = Object.entries(process.env).filter(isOfRunner);
  const undo = variables.map(([name, value]) => (delete process.env[name], () => (process.env[name] = value)));
  const set = (owner, name, value) => {
    const before = owner[name];
    if (Reflect.set(owner, name, value)) undo.push(() => (owner[name] = before));
  };
  for (const name of RUNNER_GLOBALS) if (name in scope) set(scope, name, undefined);
  for (const [file, loaded] of Object.entries(require.cache ?? {})) {
    if (RUNNER_MODULE.test(file) && delete require.cache[file]) undo.push(() => (require.cache[file] = loaded));
  }
  set(process, "argv", [process.argv[0], "program"]);
  set(process, "execArgv", []);
  set(scope.Error, "stackTraceLimit", 0);
  hidden.push(undo);
}

const show = () => hidden.pop().forEach((undo) => undo());

// Calls a test's body or a hook, and returns a promise unless it has already ended.
function call(body, self, inputs, trial) {
  const takesDone = typeof inputs[inputs.length - 1] === "function" && body.length === inputs.length && !inputs[inputs.length - 1].task;
  let done = null;
  const ending = takesDone && new Promise((held, failed) => (done = (error) => (error ? failed(error) : held())));
  timedContext.work = () => body.apply(self, takesDone ? [...inputs.slice(0, -1), done] : inputs);
  if (!isVarying(trial)) return ((result) => ending || result)(timedContext.work());
  // Another input may send the code into an endless loop, or leave a promise unsettled.
  const timeout = Math.ceil(settings.seconds * 1000);
  const result = timed.runInContext(timedContext, { timeout });
  if (!ending && !isThenable(result)) return result;
  let timer;
  const limit = new Promise((_, failed) => (timer = setTimeout(() => failed(new RangeError("time is up")), timeout)));
  return Promise.race([ending || result, limit]).finally(() => clearTimeout(timer));
}

// Yields each promise that the trials of one test must wait for.
function* trials(test, scope, body, hooks, self, inputs) {
  const before = givenInHooks || [];
  givenInHooks = null;
  if (inputs[0] && inputs[0].assert && !isTape(inputs[0])) inputs[0].plan = () => {}; // node:test takes one plan only
  const release = isTape(inputs[0]) ? holdOpen(inputs[0]) : () => {};
  for (const [number, plan] of (settings.plan[test] || [{ kind: "plain" }]).entries()) {
    const trial = (current = { ...plan, test, number, given: number ? [] : before, reports: 0, outcome: "held" });
    const started = performance.now();
    if (trial.kind === "disguised") hide(scope);
    try {
      // The runner calls the hooks around the first trial and after the last.
      for (const hook of number ? hooks : []) yield call(hook.body, self, hook.inputs || [], trial);
      yield call(body, self, inputs, trial);
    } catch (error) {
      trial.outcome = outcomeOf(error);
      // The message is all that is known of what an assertion that was not followed compared.
      if (trial.outcome === "failed") trial.outcome += `: ${String(error.message).slice(0, MAX_TEXT)}`;
    }
    if (trial.kind === "disguised") show();
    current = null;
    const outcome = hasFailedInTape(inputs[0]) ? "failed" : trial.outcome;
    report(trial, -1, outcome, { seconds: (performance.now() - started) / 1000 });
  }
  release();
}

// Runs the steps without a break for as long as none gives a promise, since tape does not wait for one.
function drive(steps, step = steps.next()) {
  while (!step.done && !isThenable(step.value)) step = steps.next();
  if (step.done) return undefined;
  return step.value.then(
    () => drive(steps, steps.next()),
    (error) => drive(steps, steps.throw(error)),
  );
}

// Runners look at a function's parameters to see what it wants.
const like = (body, wrapper) =>
  Object.defineProperties(wrapper, { length: { value: body.length }, toString: { value: () => String(body) } });

module.exports = (scope) => {
  const hooks = [];
  const seen = {};
  const hook = (kind, start, end, body) => {
    if (typeof body !== "function") return body;
    const own = { kind, start, end, body };
    hooks.push(own);
    return like(body, function (...inputs) {
      own.inputs = inputs;
      if (kind === "before") givenInHooks = givenInHooks || [];
      return body.apply(this, inputs);
    });
  };
  const test = (name, at, body) =>
    like(body, function (...inputs) {
      if (current) return body.apply(this, inputs); // a subtest is part of the trial under way
      seen[name] = (seen[name] || 0) + 1;
      const around = (kind) => hooks.filter((each) => each.kind === kind && each.start <= at && at < each.end);
      const between = [...around("after").reverse(), ...around("before")];
      const ended = drive(trials(`${name}#${seen[name]}`, scope, body, between, this, inputs));
      const done = inputs[inputs.length - 1];
      if (typeof done !== "function" || done.task || body.length !== inputs.length) return ended;
      Promise.resolve(ended).then(() => done());
      return undefined;
    });
  return { test, hook, check, given, callee, hide: () => hide(scope), show };
};
