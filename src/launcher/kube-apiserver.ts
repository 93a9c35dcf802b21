import { join } from "node:path";
import { runWithCodeCache } from "./code-cache.ts";

runWithCodeCache(join(__dirname, "chunks/stand-in-apiserver.js"), "envtest");
