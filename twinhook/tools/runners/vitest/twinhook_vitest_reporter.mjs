// vitest loads reporters through Vite, which takes only ES modules. This hands it the probe that is already loaded.
import { createRequire } from "node:module";

export default createRequire(import.meta.url)("./twinhook_vitest.cjs");
