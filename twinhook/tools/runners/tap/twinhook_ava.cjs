// Has AVA print TAP, also when a package script starts it.
// TAP shows a failed hook as a failed test, so the messages of its workers say which was which.
"use strict";

const EventEmitter = require("node:events");
const { addArguments, emitter, isProgram, leave, replaceFilters, requestIn } = require("../../probes/twinhook_node.cjs");

const request = requestIn("TWINHOOK_AVA");

if (request && isProgram("ava")) {
  leave(__filename);
  if (request.files) replaceFilters(request.files, /^(-[vst]|--(verbose|serial|tap|fail-fast|no-.*|))$/);
  if (!process.argv.includes("--tap") && !process.argv.includes("-t")) addArguments("--tap");
  const report = emitter(request.report);
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (...event) {
    const { type, title } = (event[0] === "message" && event[1]?.ava) || {};
    if (type === "test-failed" || type === "hook-failed") report(type, { title });
    return emit.apply(this, event);
  };
}
