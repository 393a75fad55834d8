// Reports ESLint's results to twinhook. NODE_OPTIONS loads it first, to make it the formatter; then it is that,
// and leaves the printing to the formatter that the user chose.
"use strict";

const { realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const shared = require("../../probes/twinhook_node.cjs");

const request = shared.requestIn("TWINHOOK_ESLINT");
let chosen;

module.exports = async (results, context) => {
  shared.emitter(request.report)("results", {
    files: results.map(({ filePath, messages }) => ({ filePath, messages })),
    tooManyWarnings: Boolean(context?.maxWarningsExceeded),
  });
  const { ESLint } = createRequire(realpathSync(process.argv[1]))("eslint");
  const eslint = new ESLint();
  eslint.getRulesMetaForResults = () => context.rulesMeta; // Its own refuses the results of another instance.
  const { color, maxWarningsExceeded } = context ?? {};
  return (await eslint.loadFormatter(chosen)).format(results, { color, maxWarningsExceeded });
};

if (request && shared.isProgram("eslint")) {
  shared.leave(__filename);
  chosen = shared.takeOption("-f", "--format").pop();
  shared.addArguments(`--format=${__filename}`);
}
