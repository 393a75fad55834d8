// What the JavaScript probes share. They run in the user's Node.js, 18 or later, and use its standard library only.
"use strict";

const { closeSync, openSync, readFileSync, writeSync } = require("node:fs");
const { isAbsolute, relative, sep } = require("node:path");
const { inspect } = require("node:util");
const { isMainThread } = require("node:worker_threads");

const { stringify } = JSON; // Bound now, because tests patch globals.
const { PATH } = process.env;
const folder = process.cwd();
const variables = new Set(["TWINHOOK_PYTEST"]);
const LONGEST = 20000;

/** A path with `/` between its names, on Windows too. */
function slashed(path) {
  return path.replaceAll(sep, "/");
}

/** What the adapter asks of a probe; null once that probe has left. */
function requestIn(variable) {
  variables.add(variable);
  const given = process.env[variable];
  if (!given) return null;
  const isLong = isAbsolute(given); // Then it is in a file.
  const request = JSON.parse(isLong ? readFileSync(given) : Buffer.from(given, "hex"));
  if (request.files && (isProgram("c8") || isProgram("nyc"))) liftCoverageFloor();
  return request;
}

/** Keep c8 or nyc from failing a run because only some of the tests are in it. */
function liftCoverageFloor() {
  if (process.argv[2] === "check-coverage") process.exit(0);
  dropSwitches(/^--(100|(no-)?check-coverage(=.*)?)$/);
  process.argv.splice(process.argv[2] === "report" ? 3 : 2, 0, "--no-check-coverage");
}

/** The test files that this runner is asked for; null for all. With none, as in another workspace, it ends at once. */
function filesToRun(request) {
  const files = request.filesIn[folder] ?? request.files;
  if (files?.length === 0) process.exit(0);
  return files;
}

/** A function that writes each event at once, so that a killed run still shows how far it came. */
function emitter(report) {
  return (event, facts) => append(report, `${stringify({ event, pid: process.pid, folder, ...facts })}\n`);
}

function append(file, line) {
  try {
    // Not appendFileSync: that calls other functions of `fs`, which a test may have stubbed.
    const descriptor = openSync(file, "a");
    writeSync(descriptor, line);
    closeSync(descriptor);
  } catch {
    // A test has replaced the whole file system, as mock-fs does. Another process still sees the real one.
    require("node:child_process").spawnSync("sh", ["-c", 'cat >>"$0"', file], { input: line, env: { PATH } });
  }
}

/** Whether this process is the named program of a package. */
function isProgram(name) {
  const program = new RegExp(`/(\\.?bin/${name}|${name}/(bin/${name}|${name}|entrypoints/cli))(\\.[cm]?js)?$`);
  return isMainThread && program.test(slashed(process.argv[1] ?? ""));
}

/** Call `loaded` with each CommonJS module whose path matches, as soon as it has loaded. */
function afterLoading(pattern, loaded) {
  const { prototype } = require("node:module");
  const { load } = prototype;
  prototype.load = function (file) {
    load.call(this, file);
    if (pattern.test(slashed(file))) loaded(this);
  };
}

/** Take the options that match, and that have no value in the next word, out of the program's arguments. */
function dropSwitches(pattern) {
  process.argv.splice(0, Infinity, ...process.argv.filter((word) => !pattern.test(word)));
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

/** Make a regex that matches just the end of a path, for a runner that takes regexes of files. */
function pathPattern(file) {
  return `${slashed(file).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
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
    matcher: "matcherResult" in error || isSupertests(error),
  };
}

/** supertest throws a plain Error, also when it cannot connect. */
function isSupertests({ message, stack }) {
  return /^expected /.test(message) && /\/node_modules\/supertest\//.test(slashed(String(stack)));
}

/** Whether the run may end at this failure. It is only a guess: twinhook runs everything if it was wrong. */
function stopsAt({ stop }, { file, names }, { types, matcher, code }, inBody) {
  if (!stop || !file) return false;
  const id = slashed(relative(stop.folder, file)) + stop.afterFile + names.join(stop.separator);
  const asserts = inBody && (matcher || code === "ERR_ASSERTION" || types.some((type) => stop.assertions.includes(type)));
  return id.includes(stop.test ?? "") && Boolean(stop.raises ? types.includes(stop.raises) : asserts);
}

/** Give the tests the user's environment, so that a runner which they start is not taken for this one. */
function leave(probe) {
  const { env } = process;
  const rest = (env.NODE_OPTIONS ?? "").replace(`--require "${probe.replace(/["\\]/g, "\\$&")}"`, "").trim();
  if (rest) env.NODE_OPTIONS = rest;
  else delete env.NODE_OPTIONS;
  for (const variable of variables) delete env[variable];
}

module.exports = {
  addArguments,
  afterLoading,
  describe,
  dropSwitches,
  emitter,
  filesToRun,
  isProgram,
  leave,
  pathPattern,
  replaceFilters,
  requestIn,
  slashed,
  stopsAt,
  takeOption,
};
