// Passes the runs that probes hand over to one warm process, and replaces that process whenever it is unfit.
// Arguments: the descriptor of a listening socket, and the variable by which the processes of a run are known.
"use strict";

const { spawn } = require("node:child_process");
const { createServer } = require("node:net");
const { createInterface } = require("node:readline");

const MOST_SPENT_IN_A_ROW = 3; // Past that, a warm process only adds to the cost of each run.
const KILLED = 137;
const PARENT_CHECK_MS = 500;

class WarmProcess {
  #child;
  #run = null;

  constructor({ start, env }, mark) {
    this.start = JSON.stringify([start, env.NODE_OPTIONS]);
    this.isFit = true;
    // With the run's own mark, it would be ended with that run.
    const ownEnv = { ...env, [mark]: process.env[mark] };
    const how = { cwd: start.folder, env: ownEnv, stdio: ["ignore", "pipe", "pipe", "ipc"] };
    this.#child = spawn(start.node, [...start.options, start.warm, mark], how);
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream.setEncoding("utf8").on("data", (output) => this.#run?.print(output));
    }
    // What it printed before its answer is read first.
    this.#child.on("message", (answer) => setImmediate(() => this.#finish(answer)));
    this.#child.on("exit", (code) => this.#finish({ status: code ?? KILLED, isFit: false }));
    this.#child.on("error", () => this.#finish({ status: null, isFit: false }));
  }

  /** Give the exit code, or null if the caller has to run the tool itself. */
  run(call, print) {
    return new Promise((resolve) => {
      this.#run = { print, resolve };
      this.#child.send(call);
    });
  }

  end() {
    this.isFit = false;
    this.#child.kill("SIGKILL");
  }

  #finish({ status, isFit }) {
    if (!isFit) this.end();
    this.#run?.resolve(status);
    this.#run = null;
  }
}

function serve(channel, mark) {
  let warm = null;
  let spent = 0;
  let isBusy = false;

  async function statusOf(call, connection) {
    if (isBusy || spent >= MOST_SPENT_IN_A_ROW) return null;
    if (!warm?.isFit) warm = new WarmProcess(call, mark);
    if (warm.start !== JSON.stringify([call.start, call.env.NODE_OPTIONS])) return null;
    // A run that is ended half-way may never finish, and leaves the tool in an unknown state.
    const giveUp = () => warm.end();
    connection.on("close", giveUp);
    isBusy = true;
    const status = await warm.run(call, (output) => connection.write(`${JSON.stringify({ output })}\n`));
    isBusy = false;
    connection.off("close", giveUp);
    spent = warm.isFit ? 0 : spent + 1;
    return status;
  }

  const server = createServer((connection) => {
    const lines = createInterface(connection).on("error", () => {}); // The caller was ended.
    connection.on("error", () => {});
    lines.once("line", async (line) => {
      const status = await statusOf(JSON.parse(line), connection);
      connection.end(`${JSON.stringify({ status })}\n`);
    });
  });
  server.listen({ fd: Number(channel) });

  // If twinhook and its guardian are both killed, nobody else is left to end this process.
  const parent = process.ppid;
  setInterval(() => process.ppid === parent || process.kill(-process.pid, "SIGKILL"), PARENT_CHECK_MS);
}

/** Be the warm process. `run` takes a call, and gives its `status`, and whether the process `isFit` for another. */
function answerWith(run) {
  process.on("disconnect", () => process.exit());
  // Tests would take this process for a worker of their own.
  const send = process.send.bind(process);
  delete process.send;
  process.on("message", (call) => run(call).then(send, () => send({ status: null, isFit: false })));
}

if (require.main === module) serve(...process.argv.slice(2));

module.exports = { answerWith };
