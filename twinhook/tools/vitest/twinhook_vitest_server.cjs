// Keeps one vitest, and the modules that Vite has transformed, for the runs that its probe hands over.
// Tests run in new processes each time, so only those modules pass from one run to the next.
// Arguments: the descriptor of a listening socket, and the variable by which the processes of a run are known.
"use strict";

const { createHash } = require("node:crypto");
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { createServer } = require("node:net");
const { createInterface } = require("node:readline");
const { Writable } = require("node:stream");
const { pathToFileURL } = require("node:url");
const Reporter = require("./twinhook_vitest.cjs");

const [channel, mark] = process.argv.slice(2);
const digests = new Map();
let warm = null;
let answer = null;

const output = new Writable({
  write(chunk, _encoding, done) {
    answer?.({ output: chunk.toString() });
    done();
  },
});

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

async function start(api, { exclude, ...options }, env) {
  const ownMark = process.env[mark];
  for (const name of Object.keys(process.env)) delete process.env[name];
  // The mark stays the server's, or esbuild would be ended with the first run.
  Object.assign(process.env, { NODE_ENV: "test" }, env, { TEST: "true", VITEST: "true", [mark]: ownMark });
  const settings = { ...options, cliExclude: exclude && [exclude].flat(), watch: false };
  const vitest = await api.createVitest("test", settings, {}, { stdout: output, stderr: output });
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
async function run({ node, program, folder, words, env, request }) {
  const api = await import(pathToFileURL(createRequire(program).resolve("vitest/node")));
  // Before version 4, vitest keeps its test processes from one run to the next.
  if (node !== process.execPath || parseInt(api.version, 10) < 4) return null;
  const { filter, options: all } = api.parseCLI(["vitest", ...words]);
  const { testNamePattern, t: _short, ...options } = all;
  const call = JSON.stringify([program, folder, options]);
  if (!warm) {
    process.chdir(folder);
    warm = { call, env, vitest: null };
    warm.vitest = await start(api, options, env);
  }
  const { vitest } = warm;
  if (!vitest || call !== warm.call || !forgetChanged(vitest)) return null;
  const specifications = await vitest.globTestSpecifications(filter);
  if (!specifications.length) return null;
  const ofThisRun = Object.entries(env).filter(([name, value]) => name === mark || value !== warm.env[name]);
  for (const { config } of vitest.projects) config.env = { ...config.env, ...Object.fromEntries(ofThisRun) };
  vitest.setGlobalTestNamePattern(testNamePattern ?? "");
  Reporter.begin(request);
  process.exitCode = 0;
  await vitest.runTestSpecifications(specifications);
  noteLoaded(vitest);
  return process.exitCode;
}

function serve(connection) {
  let isAnswered = false;
  // A run that was ended half-way leaves vitest in an unknown state.
  connection.on("close", () => isAnswered || process.exit()).on("error", () => {});
  createInterface(connection).once("line", async (line) => {
    if (answer) return process.exit(); // Two runs at once cannot share one vitest.
    answer = (facts) => connection.write(`${JSON.stringify(facts)}\n`);
    answer({ status: await run(JSON.parse(line)) });
    isAnswered = true;
    answer = null;
    connection.end();
  });
}

createServer(serve).listen({ fd: Number(channel) });
