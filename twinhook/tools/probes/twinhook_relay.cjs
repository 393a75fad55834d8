// Hands one run of a tool to its warm server. A probe cannot wait for a socket, so this is also a program that does.
"use strict";

const { spawnSync } = require("node:child_process");
const { readFileSync, writeSync } = require("node:fs");

const address = process.env.TWINHOOK_RELAY;

/** End this process as the server's run of it ended. This returns if there is no server, or if it declines. */
function handOver(request) {
  delete process.env.TWINHOOK_RELAY;
  if (!address || process.execArgv.length) return;
  const [node, program, ...words] = process.argv;
  const input = JSON.stringify({ node, program, folder: process.cwd(), words, env: process.env, request });
  const how = { input, env: { TWINHOOK_RELAY: address }, stdio: ["pipe", "inherit", "inherit", "pipe"] };
  const status = JSON.parse(spawnSync(process.execPath, [__filename], how).output?.[3].toString() || "null");
  if (status !== null) process.exit(status);
}

function ask() {
  const connection = require("node:net").connect(address);
  connection.write(`${readFileSync(0)}\n`);
  const lines = require("node:readline").createInterface(connection);
  lines.on("error", () => {}); // With no status, the tool runs itself.
  lines.on("line", (line) => {
    const { output, status } = JSON.parse(line);
    if (output === undefined) writeSync(3, JSON.stringify(status));
    else process.stdout.write(output);
  });
}

if (require.main === module) ask();

module.exports = { handOver };
