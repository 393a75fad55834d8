// Keeps one jest loaded, for the runs that its probe hands over.
// jest gives each test file new globals and new modules. If a run changes anything beyond those, this process is spent.
"use strict";

const { existsSync, readdirSync, readFileSync, realpathSync } = require("node:fs");
const Module = require("node:module");
const { basename, dirname, resolve } = require("node:path");
const { answerWith } = require("../../probes/twinhook_relay_server.cjs");
const { Leftovers } = require("./twinhook_jest_leftovers.cjs");
const probe = require("./twinhook_jest.cjs");

const MOST_HEAP = 1 << 30;
const SETTINGS = /^(.*\.config|\.babelrc|package)(\.[cm]?[jt]s|\.json)$/;
const OWN_IMPORT = /\b(from|import\(?)\s*["'][.#]/;
const FILE_BY_FILE = /\/node_modules\/(babel-jest|@swc\/jest)\//;
const TOOLS = dirname(dirname(__dirname));
const leftovers = new Leftovers();
const loaded = new Set(Object.keys(require.cache));

const { load } = Module.prototype;
Module.prototype.load = function (file) {
  loaded.add(file); // Before it loads, since jest imports an ES module that cannot be required.
  return load.call(this, file);
};

/** jest and Babel do not even try to require an .mjs file. Note those that the settings name, or that are settings. */
function noteImported(settings, folder) {
  const names = [...JSON.stringify(settings).matchAll(/"([^"]*\.m[jt]s)"/g)].map((found) => found[1]);
  names.push(...readdirSync(folder).filter((name) => /^(jest\.|babel\.|\.babelrc).*\.m[jt]s$/.test(name)));
  for (const name of names) loaded.add(resolve(folder, name));
}

/** Whether a file that is loaded outside the tests may stay. Any other could be mutated, or hold state. */
function mayStay(file) {
  if (file.includes("/node_modules/") || file.startsWith(`${TOOLS}/`)) return true;
  return SETTINGS.test(basename(file)) && existsSync(file) && !OWN_IMPORT.test(readFileSync(file, "utf8"));
}

/** A compiler such as ts-jest's would judge a file by what it remembers of others. */
function keepsNoState({ globalSetup, globalTeardown, cache = true, transform = [] }) {
  return !globalSetup && !globalTeardown && cache && transform.every(([, tool]) => FILE_BY_FILE.test(tool));
}

function become(env, argv) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, { NODE_ENV: "test" }, env);
  process.argv = argv;
}

async function run({ start, words, env, request }) {
  become(env, [start.node, start.program, ...words]);
  // A jest from elsewhere gives way to the project's own.
  const paths = [start.folder, dirname(realpathSync(start.program))];
  const commandLine = Module.createRequire(require.resolve("jest/package.json", { paths })).resolve("jest-cli");
  const { runCLI } = Module.createRequire(commandLine)("@jest/core");
  const argv = await require(commandLine).buildArgv(words);
  const projects = [];
  probe.begin(request, (settings) => {
    projects.push(...settings);
    leftovers.watch();
  });
  const { results, globalConfig } = await runCLI(argv, argv.projects?.length ? argv.projects : [start.folder]);
  const status = results.success ? 0 : globalConfig.testFailureExitCode;
  probe.end(status);
  noteImported([globalConfig, projects, argv.config], start.folder);
  const isPlain = [globalConfig, ...projects].every(keepsNoState) && [...loaded].every(mayStay);
  const isFit = isPlain && process.memoryUsage().heapUsed < MOST_HEAP && !(await leftovers.areThere());
  return { status, isFit };
}

answerWith(run);
