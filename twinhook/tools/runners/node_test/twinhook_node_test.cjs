// Reports node:test's events to twinhook. NODE_OPTIONS loads it into every Node process of a control.
// It listens to the TestsStream itself, because one more --test-reporter would displace or clash with the user's own.
"use strict";

const EventEmitter = require("node:events");
const { describe, emitter, filesToRun, leave, requestIn, stopsAt } = require("../../probes/twinhook_node.cjs");

const request = requestIn("TWINHOOK_NODE_TEST");
const emit = emitter(request?.report);
const insideATest = ["NODE_TEST_CONTEXT", "JEST_WORKER_ID", "VITEST"].some((name) => process.env[name]);
const isRunner = process.execArgv.includes("--test");
let heard = null;
let isStopped = false;

function result({ name, nesting, file, skip, todo, details }) {
  const error = details?.error;
  return {
    name,
    nesting,
    file,
    counts: !skip && !todo && skip !== "" && todo !== "",
    suite: details?.type === "suite",
    seconds: (details?.duration_ms ?? 0) / 1000,
    failure: error && String(error.failureType),
    error: error && describe(error.code === "ERR_TEST_FAILURE" ? (error.cause ?? error) : error),
  };
}

/** After a catch, each file that is yet to start ends at once. Those that are running still get to clean up. */
function stopAtCatch(stream) {
  const names = [];
  stream.on("test:start", ({ name, nesting }) => names.splice(nesting, Infinity, name));
  stream.on("test:fail", (data) => {
    const { file, nesting, counts, failure, error } = result(data);
    const place = { file, names: names.slice(0, nesting + 1) };
    if (isStopped || !counts || !error || !stopsAt(request, place, error, failure === "testCodeFailure")) return;
    isStopped = true;
    emit("stopped", {});
    process.env.NODE_OPTIONS = `--import=data:text/javascript,process.exit() ${process.env.NODE_OPTIONS ?? ""}`;
  });
}

function listen(stream) {
  if (stream.constructor?.name !== "TestsStream" || heard?.has(stream) || (heard && !isRunner)) return;
  (heard ??= new WeakSet()).add(stream);
  leave(__filename);
  emit("session", {});
  stream.on("test:start", ({ name, nesting, file }) => emit("start", { name, nesting, file }));
  stream.on("test:pass", (data) => emit("result", result(data)));
  stream.on("test:fail", (data) => emit("result", result(data)));
  stream.on("test:stderr", ({ file, message }) => /Error\b/.test(message) && emit("stderr", { file, message }));
  stream.on("test:plan", ({ nesting }) => nesting === 0 && emit("finish", {}));
  if (isRunner && process.allowedNodeEnvironmentFlags.has("--import")) stopAtCatch(stream);
}

function focus() {
  const takesGlobs = parseInt(process.versions.node, 10) >= 21;
  const files = filesToRun(request).map((file) => (takesGlobs ? file.replace(/[[*?(]/g, "[$&]") : file));
  process.argv.splice(1, Infinity, ...files);
  if (!request.pattern) return;
  // The files' own processes get the filter: older versions hand on execArgv, newer ones accept it in NODE_OPTIONS.
  const option = `--test-name-pattern=${request.pattern}`;
  if (process.allowedNodeEnvironmentFlags.has("--test-name-pattern")) {
    process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} "${option.replace(/["\\]/g, "\\$&")}"`;
  } else {
    process.execArgv.push(option);
  }
}

if (request && !insideATest) {
  const { init } = EventEmitter;
  EventEmitter.init = function (...options) {
    init.apply(this, options);
    listen(this);
  };
  if (isRunner) {
    // With --test-isolation=none the stream is older than this module.
    const { prototype } = require("node:stream").Readable;
    const { push } = prototype;
    prototype.push = function (...chunk) {
      listen(this);
      return push.apply(this, chunk);
    };
    if (request.files) focus();
  }
}
