// Reports mocha's tests to twinhook. NODE_OPTIONS loads it into mocha and its workers.
// It listens to the Runner itself, because mocha takes only one reporter, and that is the user's.
"use strict";

const { readFileSync } = require("node:fs");
const { resolve } = require("node:path");
const shared = require("../../probes/twinhook_node.cjs");

const DECLARES_TESTS = /^\s*(describe|context|suite|it|specify|test)(\.\w+)?\s*\(/m;
const request = shared.requestIn("TWINHOOK_MOCHA");
const emit = shared.emitter(request?.report);
const isWorker = "MOCHA_WORKER_ID" in process.env;
let running = null; // A test may run a Mocha of its own, which is none of our business.

function namesOf(entry) {
  return entry.parent ? [...namesOf(entry.parent), entry.title] : [];
}

/** Where a test is. A failed hook stops its whole suite, and so stands for that. */
function placeOf(runnable) {
  const entry = runnable.type === "test" ? runnable : (runnable.parent ?? {});
  const file = fileOf(runnable);
  return { file: file && resolve(file), names: namesOf(entry) };
}

function fileOf(entry) {
  return entry && (entry.file ?? fileOf(entry.parent));
}

/** Note the file of the suites and tests that were just loaded, which early versions of mocha do not. */
function noteFile({ suites, tests }, file) {
  for (const entry of [...suites, ...tests]) entry.file ??= file;
}

/** Leave only the asked files, and those that declare no test: they may hold root hooks that every test needs. */
function chooseFiles(mocha) {
  let asked = shared.filesToRun(request);
  const own = mocha.files.map((file) => resolve(file));
  // Beside another runner, a file that this command does not name is the other's.
  if (request.sharedFolders.includes(process.cwd())) asked = asked.filter((file) => own.includes(file));
  const kept = own.filter((file) => asked.includes(file) || !DECLARES_TESTS.test(readFileSync(file, "utf8")));
  mocha.files = [...new Set([...kept, ...asked])];
}

function chooseTests(suite) {
  const isAsked = (test) => request.titles.some((title) => `${namesOf(test).join(" ")} `.startsWith(`${title} `));
  const isExact = (test) => request.titles.includes(namesOf(test).join(" "));
  suite.tests = suite.tests.filter(suite.tests.some(isExact) ? isExact : isAsked);
  suite.suites.forEach(chooseTests);
}

function follow(runner) {
  let thrown;
  const { fail } = runner;
  runner.fail = function (runnable, error, ...rest) {
    // Described now, because mocha is about to shorten the stack. A hook can also fail the test that came before it.
    const current = this.currentRunnable;
    thrown = { error: shared.describe(error), inBody: runnable.type === "test" && current?.type !== "hook" };
    return fail.call(this, runnable, error, ...rest);
  };
  runner.on("start", () => request.titles.length && chooseTests(runner.suite));
  runner.on("test", (test) => emit("begin", placeOf(test)));
  runner.on("test end", (test) => emit("end", placeOf(test)));
  runner.on("pass", (test) => emit("pass", { ...placeOf(test), seconds: (test.duration ?? 0) / 1000 }));
  runner.on("fail", (runnable) => {
    emit("fail", { ...placeOf(runnable), ...thrown });
    if (!shared.stopsAt(request, placeOf(runnable), thrown.error, thrown.inBody)) return;
    emit("stopped", {});
    runner.abort();
  });
  runner.on("end", () => (running = null));
}

/** Wrap `loadFiles` or `loadFilesAsync`, to report the file that cannot be loaded. */
function watchedLoading(load) {
  return function (...options) {
    if (running) return load.apply(this, options);
    prepare(this);
    shared.leave(__filename);
    let file;
    this.suite.on("pre-require", (_, name) => (file = name));
    this.suite.on("post-require", () => noteFile(this.suite, file));
    const report = (error) => {
      emit("unloaded", { file, names: [], error: shared.describe(error) });
      throw error;
    };
    try {
      return load.apply(this, options)?.catch(report);
    } catch (error) {
      report(error);
    }
  };
}

const prepared = new WeakSet();

function prepare(mocha) {
  if (isWorker || prepared.has(mocha)) return;
  prepared.add(mocha);
  if (request.files) chooseFiles(mocha);
  emit("session", {});
}

function watch({ exports: Mocha }) {
  if (!Mocha.Runner) return;
  for (const name of ["loadFiles", "loadFilesAsync"]) {
    if (Mocha.prototype[name]) Mocha.prototype[name] = watchedLoading(Mocha.prototype[name]);
  }
  const { run } = Mocha.prototype;
  Mocha.prototype.run = function (...options) {
    if (running || isWorker) return run.apply(this, options);
    prepare(this);
    const runner = run.apply(this, options);
    // Some versions have ended an empty run by now, and some exit in the first listener.
    if (running || this.options.parallel) runner.prependListener("end", () => emit("finish", {}));
    else emit("finish", {});
    return runner;
  };
  // Under --parallel only the workers come here: the main process has a runner of another class.
  const { run: runTests } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.run = function (...options) {
    if (!running) follow((running = this));
    return runTests.apply(this, options);
  };
}

if (request) {
  shared.afterLoading(/\/lib\/mocha\.c?js$/, watch);
  if (shared.isProgram("_?mocha") && !isWorker) {
    shared.filesToRun(request);
    emit("session", {});
  }
}
