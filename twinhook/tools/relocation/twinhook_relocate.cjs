// Make any Node.js that starts in a private copy load the copy's code. Node.js 18 and later, standard library only.
// A linked package really lies in the user's tree, so what it requires is found there too.
"use strict";

const { realpathSync } = require("node:fs");
const Module = require("node:module");
const { sep } = require("node:path");

const { TWINHOOK_ORIGIN: origin, TWINHOOK_COPY: copy } = process.env;

/** The copy's counterpart of a file in the user's tree. That of a linked package is the same file. */
function moved(file) {
  if (!file.startsWith(origin + sep) || file.startsWith(copy + sep)) return file;
  const inside = file.slice(origin.length);
  try {
    return realpathSync.native(copy + inside);
  } catch {
    // Project code that this world lacks has to be missing, and not come from the user's tree.
    return inside.split(sep).includes("node_modules") ? file : copy + inside;
  }
}

if (origin && copy) {
  const resolveFilename = Module._resolveFilename;
  Module._resolveFilename = function (...request) {
    return moved(resolveFilename.apply(this, request));
  };
}
