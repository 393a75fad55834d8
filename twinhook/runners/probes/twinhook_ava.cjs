// Has AVA print TAP, also when a package script starts it.
"use strict";

const { addArguments, isProgram, leave, replaceFilters, requestIn } = require("./twinhook_node.cjs");

const request = requestIn("TWINHOOK_AVA");

if (request && isProgram("ava")) {
  leave(__filename, "TWINHOOK_AVA");
  if (request.files.length) replaceFilters(request.files, /^(-[vst]|--(verbose|serial|tap|fail-fast|no-.*|))$/);
  if (!process.argv.includes("--tap") && !process.argv.includes("-t")) addArguments("--tap");
}
