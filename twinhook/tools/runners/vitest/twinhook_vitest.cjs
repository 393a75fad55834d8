// Reports vitest's tests to twinhook. NODE_OPTIONS loads it first, to put it among the reporters; then it is one.
"use strict";

const shared = require("../../probes/twinhook_node.cjs");
const { handOver } = require("../../probes/twinhook_relay.cjs");

const SWITCHES = /^--(run|coverage(\.enabled)?|silent|globals|passWithNoTests|no-.*|)$/;
const SUBCOMMANDS = ["run", "watch", "dev"];
// vitest loads a reporter through Vite, which may refuse a file outside the project. It leaves a data URL to Node.js.
const REPORTER = `data:text/javascript;base64,${Buffer.from("export default globalThis.twinhookReporter").toString("base64")}`;
let request = shared.requestIn("TWINHOOK_VITEST");
let emit = null;
let isReported = false;

// vitest hands over plain copies of errors. Those of snapshots and added matchers are not AssertionErrors.
function describe(error) {
  const described = shared.describe(error);
  described.matcher ||= Boolean(error.__vitest_error_context__ || /^Snapshot `/.test(error.message));
  return described;
}

function report(task, file, names) {
  const { state, errors = [], duration = 0, hooks = {} } = task.result ?? {};
  if (state === "fail" ? errors.length || !task.tasks : state === "pass" && !task.tasks) {
    const inHook = Object.values(hooks).includes("run");
    const failures = state === "fail" ? errors.map(describe) : [];
    emit("result", { file, names, state, suite: Boolean(task.tasks), inHook, seconds: duration / 1000, errors: failures });
  }
  for (const child of task.tasks ?? []) report(child, file, [...names, child.name]);
}

function namesOf(task) {
  return task.suite ? [...namesOf(task.suite), task.name] : [task.name];
}

class Reporter {
  #vitest = null;

  /** Start the report of a run. A warm server has one after another. */
  static begin(asked) {
    request = asked;
    emit = shared.emitter(request.report);
    isReported = false;
    emit("session", {});
  }

  /** Put it where the data URL finds it. */
  static offer() {
    globalThis.twinhookReporter = Reporter;
  }

  onInit(vitest) {
    this.#vitest = vitest;
  }

  // From vitest 3 on. It comes after the test's last retry.
  onTestCaseResult({ task }) {
    const { state, errors = [], hooks = {} } = task.result ?? {};
    const place = { file: task.file.filepath, names: namesOf(task) };
    const inBody = !Object.values(hooks).includes("run");
    const stops = state === "fail" && errors.some((error) => shared.stopsAt(request, place, describe(error), inBody));
    if (!stops || request.files) return;
    emit("stopped", {});
    this.#vitest.cancelCurrentRun("test-failure");
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  // The only one before vitest 3, which calls both.
  onFinished(files = [], errors = []) {
    if (isReported) return;
    isReported = true;
    for (const file of files) report(file, file.filepath, []);
    for (const error of errors) emit("unhandled", { error: describe(error) });
    emit("finish", {});
  }
}

module.exports = Reporter;

if (request && shared.isProgram("vitest")) {
  Reporter.offer();
  shared.leave(__filename);
  if (request.files) {
    shared.replaceFilters(shared.filesToRun(request), SWITCHES, SUBCOMMANDS);
    // A coverage floor would fail any run of only some tests.
    shared.dropSwitches(/^--(no-)?(coverage(\.enabled)?|passWithNoTests)(=.*)?$/);
    shared.addArguments("--coverage.enabled=false", "--passWithNoTests");
  }
  if (request.pattern) {
    shared.takeOption("-t", "--testNamePattern");
    shared.addArguments(`--testNamePattern=${request.pattern}`);
  }
  const own = shared.takeOption("--reporter");
  shared.addArguments(...[...(own.length ? own : ["default"]), REPORTER].map((name) => `--reporter=${name}`));
  handOver(`${__dirname}/twinhook_vitest_warm.cjs`, request, () => Reporter.begin(request));
}
