// What the JavaScript probes share. They run in the user's Node.js, 18 or later, and use its standard library only.
"use strict";

const { inspect } = require("node:util");

const LONGEST = 20000;

/** The facts of a thrown value, which need not be an Error. */
function describe(error) {
  if (typeof error !== "object" || error === null) {
    return { types: [], message: String(error).slice(0, LONGEST), stack: "", code: "", matcher: false };
  }
  const types = [error.name];
  for (let each = Object.getPrototypeOf(error); each; each = Object.getPrototypeOf(each)) {
    types.push(each.constructor?.name);
  }
  return {
    types: [...new Set(types)].filter((name) => typeof name === "string" && name !== "Object"),
    message: String(error.message ?? inspect(error)).slice(0, LONGEST),
    stack: String(error.stack ?? "").slice(-LONGEST),
    code: String(error.code ?? ""),
    matcher: "matcherResult" in error,
  };
}

/** Give the tests the user's environment, so that a runner which they start is not taken for this one. */
function leave(probe, variable) {
  const { env } = process;
  const rest = (env.NODE_OPTIONS ?? "").replace(`--require "${probe.replace(/["\\]/g, "\\$&")}"`, "").trim();
  if (rest) env.NODE_OPTIONS = rest;
  else delete env.NODE_OPTIONS;
  delete env[variable];
  delete env.TWINHOOK_PYTEST;
}

module.exports = { describe, leave };
