// Reports Playwright's tests to twinhook. NODE_OPTIONS loads it first, to add it to the reporters; then it is one.
"use strict";

const shared = require("../../probes/twinhook_node.cjs");

const SWITCHES = /^(-x|--(headed|quiet|fully-parallel|forbid-only|fail-on-flaky-tests|pass-with-no-tests|no-.*|))$/;
const LONGEST = 20000;
const request = shared.requestIn("TWINHOOK_PLAYWRIGHT");
const emit = shared.emitter(request?.report);
const spawned = new Set();

function placeOf(test) {
  const [, project, , ...names] = test.titlePath();
  let file = test.parent; // Not the test's own location, which may be in a helper that declares it.
  while (file.parent?.parent?.parent) file = file.parent;
  return { file: file.location.file, names, project };
}

function textOf({ message, value, stack }) {
  return { message: (message ?? value ?? "").slice(0, LONGEST), stack: (stack ?? "").slice(-LONGEST) };
}

/** Only the steps of a test tell whether an error came from an `expect`, and whether from a hook or a fixture. */
function describe(error, steps) {
  const failed = (step) => [...(step.error?.message === error.message ? [step] : []), ...step.steps.flatMap(failed)];
  const inBody = steps.filter((step) => step.category === "hook").flatMap(failed).length === 0;
  return { ...textOf(error), inBody, inExpect: steps.flatMap(failed).some((step) => step.category === "expect") };
}

function stopsAt(place, { message, inExpect, inBody }) {
  return shared.stopsAt(request, place, { types: [message.split(/\W/)[0]], matcher: inExpect }, inBody);
}

/** The public configuration names a web server only if there is just one. */
function webServers(config) {
  const inner = Object.getOwnPropertySymbols(config).map((key) => config[key]?.webServers);
  return inner.find(Array.isArray) ?? [config.webServer ?? []].flat();
}

module.exports = class Reporter {
  #config;
  #testing = false;

  printsToStdio() {
    return false;
  }

  onBegin(config) {
    this.#config = config;
  }

  onTestBegin(test) {
    for (const { command, reuseExistingServer, url, port } of this.#testing ? [] : webServers(this.#config)) {
      if (reuseExistingServer && !spawned.has(command)) emit("reused", { address: url ?? `port ${port}` });
    }
    this.#testing = true;
    emit("begin", placeOf(test));
  }

  onTestEnd(test, { status, retry, duration, errors, steps }) {
    const expected = status === test.expectedStatus;
    if (status === "skipped" || status === "interrupted" || (!expected && retry < test.retries)) {
      return emit("skip", placeOf(test));
    }
    const place = placeOf(test);
    const described = errors.map((error) => describe(error, steps));
    emit("result", {
      ...place,
      status,
      expected,
      seconds: duration / 1000,
      errors: described,
      isDependency: this.#config.projects.some((project) => project.dependencies?.includes(place.project)),
    });
    if (status === "failed" && !expected && described.some((error) => stopsAt(place, error))) {
      emit("stopped", {});
      this.#config.maxFailures = 1;
    }
  }

  onError(error) {
    emit("error", { ...textOf(error), testing: this.#testing });
  }

  onEnd() {
    emit("finish", {});
  }
};

/** Note the commands that Playwright starts, to learn whether it started its web server or found one running. */
function watchSpawns() {
  const processes = require("node:child_process");
  const { spawn } = processes;
  processes.spawn = function (command, ...rest) {
    spawned.add(command);
    return spawn.call(this, command, ...rest);
  };
}

const isPlaywright = shared.isProgram("playwright") || /\/(@playwright\/test|playwright)\/cli\.js$/.test(process.argv[1]);

if (request && isPlaywright && process.argv[2] === "test") {
  shared.leave(__filename);
  if (request.files) {
    shared.replaceFilters(shared.filesToRun(request).map(shared.pathPattern), SWITCHES, ["test"]);
    shared.addArguments("--pass-with-no-tests");
  }
  if (request.pattern) {
    shared.takeOption("-g", "--grep");
    shared.addArguments(`--grep=${request.pattern}`);
  }
  process.env.PW_TEST_REPORTER = __filename; // Unlike --reporter, it leaves the user's reporters in place.
  watchSpawns();
  emit("session", {});
}
