// Reports jest's tests to twinhook. NODE_OPTIONS loads it into jest and its workers.
// It joins jest-circus's events, because no reporter is told whether a test failed in its body or in a hook.
"use strict";

const shared = require("../../probes/twinhook_node.cjs");
const { handOver } = require("../../probes/twinhook_relay.cjs");

const SWITCHES = /^(-i|-b|--(ci|runInBand|coverage|collectCoverage|detectOpenHandles|verbose|silent|bail|forceExit|passWithNoTests|no-.*|))$/;
let request = shared.requestIn("TWINHOOK_JEST");
let emit = shared.emitter(request?.report);
let beforeTests = null;

/** Start the report of another run in this process. `before` is given the settings of the projects that have tests in it. */
function begin(asked, before) {
  request = asked;
  emit = shared.emitter(request.report);
  beforeTests = before;
  emit("session", {});
}

function end(code) {
  emit("exit", { code });
}

function namesOf(entry) {
  return entry.parent ? [...namesOf(entry.parent), entry.name] : [];
}

/** Report the tests of one file. Gives those at which the run may stop, as they come. */
function follow(environment, file) {
  const stopping = new Set();
  const thrown = new Map();
  const fromHooks = new Set();
  const note = (test, error, inBody) => thrown.set(test, [...(thrown.get(test) ?? []), { error, inBody }]);
  const report = (test) => {
    // Without a throw, these are snapshots, assertion counts, or the error of a beforeAll.
    const added = test.errors.map((each) => (Array.isArray(each) ? (each[0] ?? each[1]) : each));
    const errors = thrown.get(test) ?? added.map((error) => ({ error, inBody: !fromHooks.has(error) }));
    thrown.delete(test);
    const place = { file, names: namesOf(test) };
    const described = test.errors.length ? errors.map(({ error, inBody }) => ({ ...shared.describe(error), inBody })) : [];
    emit("result", { ...place, seconds: (test.duration ?? 0) / 1000, errors: described });
    stopping.delete(test); // Only its last try counts.
    if (described.some((error) => shared.stopsAt(request, place, error, error.inBody))) stopping.add(test);
  };
  let inHook = false;
  const own = environment.handleTestEvent;
  environment.handleTestEvent = function (event, state) {
    if (event.name.startsWith("hook_")) inHook = event.name === "hook_start";
    if (event.name === "hook_failure") fromHooks.add(event.error);
    if (event.name === "hook_failure" && event.test) note(event.test, event.error, false);
    if (event.name === "test_fn_failure") note(event.test, event.error, true);
    if (event.name === "error" && state.currentlyRunningTest) note(state.currentlyRunningTest, event.error, !inHook);
    if (event.name === "test_done") report(event.test);
    if (event.name === "test_retry") emit("retry", { file, names: namesOf(event.test) });
    return own?.call(this, event, state);
  };
  return stopping;
}

function watched(runFile) {
  return async function (globalConfig, config, environment, runtime, file, ...rest) {
    shared.leave(__filename);
    delete environment.global.process?.env.TWINHOOK_JEST;
    const stopping = follow(environment, file);
    emit("begin", { file });
    try {
      const result = await runFile(globalConfig, config, environment, runtime, file, ...rest);
      emit("end", { file, loaded: true, error: result.testExecError && shared.describe(result.testExecError) });
      return stopping.size ? Object.assign(result, { twinhookStops: true }) : result;
    } catch (error) {
      emit("end", { file, loaded: false, error: shared.describe(error) });
      throw error;
    }
  };
}

/** Start no more files after a catch. `--bail` would also stop at a crash, and exit before other files clean up. */
function stoppable(runTests) {
  return function (tests, watcher, ...rest) {
    beforeTests?.([...new Set(tests.map((test) => test.context.config))]);
    this.on?.("test-file-success", ([, result]) => {
      if (!result.twinhookStops) return;
      emit("stopped", {});
      watcher.isInterrupted = () => true;
    });
    return runTests.call(this, tests, watcher, ...rest);
  };
}

function choose(files) {
  shared.takeOption("--testPathPattern", "--testPathPatterns");
  shared.replaceFilters(files.map(shared.pathPattern), SWITCHES);
  // A coverage floor would fail any run of only some tests.
  shared.dropSwitches(/^--(no-)?(coverage|collectCoverage|collect-coverage|passWithNoTests)(=.*)?$/);
  shared.addArguments("--coverage=false", "--passWithNoTests");
  if (request.pattern) {
    shared.takeOption("-t", "--testNamePattern");
    shared.addArguments(`--testNamePattern=${request.pattern}`);
  }
}

if (request) {
  shared.afterLoading(/\/jest-circus\/(build\/)?runner\.js$/, (runner) => {
    runner.exports = watched(runner.exports.default ?? runner.exports);
  });
  shared.afterLoading(/\/jest-runner\/build\/index\.js$/, (runner) => {
    const { prototype } = runner.exports.default ?? runner.exports;
    prototype.runTests = stoppable(prototype.runTests);
  });
  shared.afterLoading(/\/jest-cli\/build\/index\.js$/, () => {
    emit("session", {});
    process.on("exit", (code) => end(process.exitCode ?? code));
  });
  const isJest = shared.isProgram("jest") || /\/react-scripts\/scripts\/test/.test(shared.slashed(process.argv[1] ?? ""));
  if (isJest && request.files) choose(shared.filesToRun(request));
  if (shared.isProgram("jest")) handOver(`${__dirname}/twinhook_jest_warm.cjs`, request);
}

module.exports = { begin, end };
