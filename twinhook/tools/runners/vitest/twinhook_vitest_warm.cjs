// Keeps one vitest, and the modules that Vite has transformed, for the runs that its probe hands over.
// Tests run in new processes each time, so only those modules pass from one run to the next.
// Its argument is the variable by which the processes of a run are known.
"use strict";

const { createHash } = require("node:crypto");
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { pathToFileURL } = require("node:url");
const { answerWith } = require("../../probes/twinhook_relay_server.cjs");
const Reporter = require("./twinhook_vitest.cjs");

Reporter.offer();

const mark = process.argv[2];
const digests = new Map();
let warm = null;

function digestOf(file) {
  try {
    return createHash("sha256").update(readFileSync(file)).digest("hex");
  } catch {
    return null;
  }
}

function settingsOf(vitest) {
  return vitest.projects.flatMap((project) => project.vite.config.configFileDependencies);
}

function modulesOf(vitest) {
  const environments = vitest.projects.flatMap((project) => Object.values(project.vite.environments));
  return environments.flatMap(({ moduleGraph }) => [...moduleGraph.fileToModulesMap.keys()]);
}

/** Whether all that a run starts ends with it, and a part needs nothing but its tests. */
function canStayWarm(vitest) {
  const isPlain = (config) => !config.globalSetup.length && !config.browser?.enabled && !config.typecheck?.enabled;
  const forks = vitest.projects.every(({ config }) => config.pool === "forks" && isPlain(config));
  return forks && isPlain(vitest.config) && !vitest.config.shard && !vitest.config.changed && !vitest.config.related;
}

/** A plugin may build one module from other files, and nobody would tell it that those have changed. */
function hasPlugins(vitest) {
  const plugins = vitest.projects.flatMap((project) => project.vite.config.plugins);
  const isNamed = settingsOf(vitest).some((file) => /\bplugins\b/.test(readFileSync(file, "utf8")));
  return isNamed || !plugins.every(({ name }) => /^(vite|alias|builtin|native)/.test(name));
}

async function start(api, { exclude, ...options }) {
  Object.assign(process.env, { NODE_ENV: process.env.NODE_ENV ?? "test", TEST: "true", VITEST: "true" });
  const settings = { ...options, cliExclude: exclude && [exclude].flat(), watch: false };
  const vitest = await api.createVitest("test", settings);
  if (!canStayWarm(vitest)) return null;
  await (vitest.standalone ?? vitest.init).call(vitest);
  return vitest;
}

/** Go by what each file holds, because a mutant may have the size and the time of its original. */
function forgetChanged(vitest) {
  const changed = [...digests.keys()].filter((file) => digests.get(file) !== digestOf(file));
  if (settingsOf(vitest).some((file) => changed.includes(file))) return false;
  for (const file of changed) {
    vitest.invalidateFile(file);
    digests.set(file, digestOf(file));
  }
  return true;
}

function noteLoaded(vitest) {
  for (const file of [...settingsOf(vitest), ...modulesOf(vitest)]) {
    if (!digests.has(file)) digests.set(file, digestOf(file));
  }
}

/** Give the exit code, or null if the caller has to run vitest itself. */
async function run({ start: { program }, words, env, request }) {
  const api = await import(pathToFileURL(createRequire(program).resolve("vitest/node")));
  // Before version 4, vitest keeps its test processes from one run to the next.
  if (parseInt(api.version, 10) < 4) return null;
  const { filter, options: all } = api.parseCLI(["vitest", ...words]);
  const { testNamePattern, t: _short, passWithNoTests: _, coverage: _unwanted, ...rest } = all;
  // A part has these options, and the whole run gets them too, so that one vitest serves both.
  const options = { ...rest, passWithNoTests: true, coverage: { enabled: false } };
  const call = JSON.stringify(options);
  if (!warm) {
    warm = { call, env, vitest: null };
    warm.vitest = await start(api, options);
  }
  const { vitest } = warm;
  if (!vitest || call !== warm.call || !forgetChanged(vitest)) return null;
  // A part only repeats a catch. The first one must not rest on a module that may be out of date.
  if (!request.files && hasPlugins(vitest)) return null;
  const specifications = await vitest.globTestSpecifications(filter);
  if (!specifications.length) return null;
  const ofThisRun = Object.entries(env).filter(([name, value]) => name === mark || value !== warm.env[name]);
  for (const { config } of vitest.projects) config.env = { ...config.env, ...Object.fromEntries(ofThisRun) };
  vitest.setGlobalTestNamePattern(testNamePattern ?? "");
  // A run that stops early would report the last results of the files that it did not come to.
  for (const { project, moduleId } of specifications) vitest.state.clearFiles(project, [moduleId]);
  Reporter.begin(request);
  process.exitCode = 0;
  await vitest.runTestSpecifications(specifications);
  noteLoaded(vitest);
  return process.exitCode;
}

answerWith(async (call) => ({ status: await run(call), isFit: true }));
