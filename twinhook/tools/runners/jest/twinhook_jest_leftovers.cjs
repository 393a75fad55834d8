// Finds what tests leave in the process that runs them: changes to Node's own objects, and things that are still open.
"use strict";

const { createHook } = require("node:async_hooks");
const { builtinModules } = require("node:module");
const { setImmediate: nextTurn, setTimeout: sleep } = require("node:timers/promises");
const { types } = require("node:util");

// Loading one of the first kind warns or changes how Node works. jest gives the tests their own of the second.
const NOT_LOADED = /^(_|node:)|^(domain|repl|punycode|sys|wasi|trace_events|constants)$/;
const REPLACED = ["process", "module", "console"];
// Babel and jest set these themselves.
const SET_BY_TOOLS = new Set(["prepareStackTrace", "stackTraceLimit", Symbol.for("$$jest-protect-from-deletion")]);
// jest's cache listens for signals as it writes.
const HARMLESS = new Set(["PROMISE", "Immediate", "SIGNALWRAP"]);

class Leftovers {
  #roots = [];
  #before = null;
  #timers = [];
  #open = new Set();
  #opening = createHook({ init: (id, type, _cause, resource) => HARMLESS.has(type) || this.#note(id, type, resource) });
  #closing = createHook({ destroy: (id) => this.#open.delete(id) });

  constructor() {
    const modules = builtinModules.filter((name) => !NOT_LOADED.test(name) && !REPLACED.includes(name)).map(require);
    this.#roots.push(...modules);
    // Node makes many values only when they are first read, and that must not look like a change.
    for (const owner of [globalThis, ...modules]) {
      for (const name of Object.getOwnPropertyNames(owner)) this.#roots.push(valueOf(owner, name));
    }
  }

  /** Call it before the tests of each run. What jest has done to Node up to the first call does not count. */
  watch() {
    this.#before ??= this.#state();
    this.#opening.enable();
  }

  /** Call it after a run. Timers that are still set are dropped, as they are when a process ends. */
  async areThere() {
    await nextTurn(); // What a test has begun without waiting for it may be opened only now.
    if (this.#open.size || isWaiting()) await sleep(10); // Closing takes some turns.
    this.#opening.disable();
    this.#closing.disable();
    for (const timer of this.#timers.splice(0)) clearTimeout(timer);
    const now = this.#state();
    const before = this.#before ?? now; // No test has run in this process yet.
    const isChanged = now.length !== before.length || now.some((each, at) => !Object.is(each, before[at]));
    return isChanged || this.#open.size > 0 || isWaiting();
  }

  #note(id, type, resource) {
    if (type === "Timeout") {
      this.#timers.push(resource);
    } else if (typeof resource.unref === "function") {
      this.#open.add(id);
      this.#closing.enable(); // Only now, since it slows every promise.
    }
  }

  /** List all that can be reached from Node's globals and modules, in a fixed order. */
  #state() {
    const addons = Object.keys(require.cache).filter((file) => file.endsWith(".node"));
    const found = [process.cwd(), process.umask(), addons.length];
    const skipped = new Set([globalThis, ...REPLACED.map(require)]);
    const isFollowed = (value) => Object(value) === value && !skipped.has(value);
    const objects = new Set(this.#roots.filter(isFollowed));
    // The set grows on the way.
    for (const object of objects) {
      for (const value of contentsOf(object)) {
        found.push(value);
        if (isFollowed(value)) objects.add(value);
      }
    }
    return found;
  }
}

/** Whether a request to the system is under way, such as a write to a file. */
function isWaiting() {
  return process.getActiveResourcesInfo().some((kind) => kind.includes("Req"));
}

function contentsOf(object) {
  const contents = [Object.getPrototypeOf(object)];
  if (ArrayBuffer.isView(object)) return contents;
  if (types.isMap(object) || types.isSet(object)) contents.push(...[...object.entries()].flat());
  for (const key of Reflect.ownKeys(object)) {
    if (SET_BY_TOOLS.has(key)) continue;
    const { value, get } = Object.getOwnPropertyDescriptor(object, key);
    contents.push(key, get ?? value);
  }
  return contents;
}

function valueOf(owner, name) {
  try {
    return owner[name];
  } catch {
    return null; // Some of Node's values exist only with a flag.
  }
}

module.exports = { Leftovers };
