// What the JavaScript probes share. They run in the user's Node.js, 18 or later, and use its standard library only.
"use strict";

const { appendFileSync } = require("node:fs");
const { inspect } = require("node:util");
const { isMainThread } = require("node:worker_threads");

const { stringify } = JSON; // Bound now, because tests patch globals.
const LONGEST = 20000;

/** What the adapter asks of a probe; null once that probe has left. */
function requestIn(variable) {
  return JSON.parse(process.env[variable] ?? "null");
}

/** A function that writes each event at once, so that a killed run still shows how far it came. */
function emitter(report) {
  return (event, facts) => appendFileSync(report, `${stringify({ event, pid: process.pid, ...facts })}\n`);
}

/** Whether this process is the named program of a package. */
function isProgram(name) {
  const program = new RegExp(`/(\\.?bin/${name}|${name}/(bin/${name}|${name}|entrypoints/cli))(\\.[cm]?js)?$`);
  return isMainThread && program.test(process.argv[1] ?? "");
}

/** Take an option out of the program's arguments, and give its values. */
function takeOption(...names) {
  const values = [];
  for (let at = process.argv.length - 1; at > 1; at--) {
    const [name, ...value] = process.argv[at].split("=");
    if (!names.includes(name)) continue;
    const taken = process.argv.splice(at, value.length ? 1 : 2);
    values.unshift(value.length ? value.join("=") : taken[1]);
  }
  return values;
}

function addArguments(...words) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
}

/** Put other file filters in place of the user's. A word after an unknown option may be its value, so it stays. */
function replaceFilters(filters, switches, subcommands = []) {
  const stays = (word, at, { [at - 1]: before }) =>
    at < 2 || word.startsWith("-") || subcommands.includes(word) || (/^-[^=]+$/.test(before) && !switches.test(before));
  const kept = process.argv.filter(stays).filter((word) => word !== "--");
  kept.splice(subcommands.includes(kept[2]) ? 3 : 2, 0, ...filters);
  process.argv.splice(0, Infinity, ...kept);
}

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

module.exports = { addArguments, describe, emitter, isProgram, leave, replaceFilters, requestIn, takeOption };
