import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { resolve } from "node:path";
import { onTestFinished } from "vitest";
import { shellQuoted } from "../../src/wire/terminal-text.ts";
import { callerOf } from "./caller.ts";

export const wherryPath = resolve("dist/wherry.js");

/** Starts a program that is killed, at the latest, when the test ends. */
export function start(program, args, { onTestFinished: atEnd = onTestFinished, ...options } = {}) {
  const child = spawn(program, args, {
    stdio: ["ignore", "pipe", "pipe"],
    ...options,
    env: { ...process.env, ...options.env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  const ended = once(child, "close").then(([code, signal]) => ({ code: code ?? signal, ...output }));
  atEnd(async () => {
    child.kill("SIGKILL");
    await (child.exitCode === null && child.signalCode === null ? once(child, "exit") : undefined);
  });

  /** Resolves with the match once the program has printed it, and rejects if it ends first. */
  const printed = (pattern) =>
    new Promise((found, reject) => {
      const look = () => pattern.test(output.stdout) && found(pattern.exec(output.stdout));
      child.stdout.on("data", look);
      look();
      ended.then(({ stderr }) => reject(new Error(`${program} ended without printing ${pattern}: ${stderr}`)), reject);
    });
  return { child, output, ended, printed };
}

export const wherry = (args, options = {}) => start(process.execPath, [wherryPath, ...args], options);

/** Runs `wherry` on a pseudo-terminal that util-linux's `script` makes. What is written to its stdin is typed there. */
export function wherryOnTerminal(args) {
  const command = `exec ${[process.execPath, wherryPath, ...args].map(shellQuoted).join(" ")}`;
  return start("script", ["-qefc", command, "/dev/null"], { stdio: "pipe", env: { SHELL: "/bin/sh" } });
}

/** A port of loopback that the test holds. */
export async function takenPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  return server.address().port;
}

/** `wherry up`, once it is ready. */
export async function up(args, options = {}) {
  const running = wherry(["up", ...args], options);
  const [, path] = await running.printed(/^export KUBECONFIG='?(.+?)'?$/m);
  const kubeconfig = readFileSync(path, "utf8");
  return { ...running, path, kubeconfig, ...callerOf(kubeconfig) };
}
