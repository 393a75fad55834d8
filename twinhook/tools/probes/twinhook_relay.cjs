// Hands one run of a tool to twinhook's relay server, which keeps that tool warm.
"use strict";

const Module = require("node:module");

/**
 * End this process as the server's run of it ends. `warm` is the file that keeps the tool warm.
 * If there is no server, or if it declines, `beforeOwnRun` is called and the program starts as always.
 */
function handOver(warm, request, beforeOwnRun = () => {}) {
  const address = process.env.TWINHOOK_RELAY;
  delete process.env.TWINHOOK_RELAY;
  if (!address) return beforeOwnRun();
  const [node, program, ...words] = process.argv;
  const start = { node, options: process.execArgv, warm, program, folder: process.cwd() };
  const call = { start, words, env: process.env, request };
  // A preloaded file cannot wait for a socket, but Node lets it put off the start of the program.
  const { runMain } = Module;
  Module.runMain = async (...given) => {
    const status = await ask(address, call);
    if (status !== null) return process.stdout.write("", () => process.exit(status));
    beforeOwnRun();
    setImmediate(runMain, ...given); // Outside this promise, so that its errors are uncaught ones as always.
  };
}

/** Give the exit code of the run, or null if there was none. */
function ask(address, call) {
  return new Promise((resolve) => {
    const connection = require("node:net").connect(address);
    connection.on("close", () => resolve(null));
    connection.write(`${JSON.stringify(call)}\n`);
    const lines = require("node:readline").createInterface(connection);
    lines.on("error", () => resolve(null));
    lines.on("line", (line) => {
      const { output, status } = JSON.parse(line);
      if (output === undefined) resolve(status);
      else process.stdout.write(output);
    });
  });
}

module.exports = { handOver };
