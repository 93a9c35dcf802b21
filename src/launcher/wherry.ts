#!/usr/bin/env node
import { join } from "node:path";
import { runWithCodeCache } from "./code-cache.ts";

/** The commands that load enough code to need a cache of their own. */
const LARGE_COMMANDS = ["up", "run", "plan", "drill", "explore", "migrate", "join"];

runWithCodeCache(join(__dirname, "chunks/cli.js"), LARGE_COMMANDS.find((name) => name === process.argv[2]) ?? "other");
