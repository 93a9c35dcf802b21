import { expect, test } from "vitest";
import { wherry, wherryOnTerminal } from "./support/processes.ts";

// The command prints each signal, and ends on SIGHUP. Wherry forwards in order, so no copy can follow that one.
const listener = `
  for (const signal of ["SIGINT", "SIGTERM", "SIGQUIT"]) process.on(signal, () => console.log("got", signal));
  process.on("SIGHUP", () => setTimeout(process.exit, 100));
  setTimeout(() => {}, 60_000);
  console.log("parent " + process.ppid + " ready");`;
const command = [process.execPath, "-e", listener];
const isLinux = process.platform === "linux";

/** Waits for the command, calls `send` with Wherry's process id, and returns the signals that the command got. */
async function signalsAfter(running, send) {
  const pid = Number((await running.printed(/parent (\d+) ready/))[1]);
  await send(pid);
  await running.printed(/got/);
  process.kill(pid, "SIGHUP");
  return (await running.ended).stdout.match(/(?<=got )SIG\w+/g);
}

const inOwnGroup = (...words) => wherry(["run", "--", ...words], { detached: true });

test.for(["SIGINT", "SIGTERM", "SIGQUIT"])("%s to the process group reaches the command once", async (signal) => {
  const running = inOwnGroup(...command);
  const signals = await signalsAfter(running, async (pid) => {
    // Wherry is stopped until the command has had its signal, or the kernel might merge the two.
    process.kill(pid, "SIGSTOP");
    process.kill(-pid, signal);
    await running.printed(/got/);
    process.kill(pid, "SIGCONT");
    await new Promise((resolve) => setTimeout(resolve, 200));
  });
  expect(signals).toEqual([signal]);
});

test("a signal to Wherry alone is passed on, also after one to the group", async () => {
  const running = inOwnGroup(...command);
  const signals = await signalsAfter(running, async (pid) => {
    process.kill(pid, "SIGINT");
    await running.printed(/got SIGINT/);
    process.kill(-pid, "SIGQUIT");
    await running.printed(/got SIGQUIT/);
    process.kill(pid, "SIGTERM");
    await running.printed(/got SIGTERM/);
  });
  expect(signals).toEqual(["SIGINT", "SIGQUIT", "SIGTERM"]);
});

test("the copy of Ctrl-C that a parent such as npm sends is not passed on", async () => {
  const running = inOwnGroup(...command);
  const signals = await signalsAfter(running, async (pid) => {
    process.kill(-pid, "SIGINT");
    await running.printed(/got/);
    process.kill(pid, "SIGINT");
  });
  expect(signals).toEqual(["SIGINT"]);
});

test.runIf(isLinux)("a command that has left the process group still gets the group's signal", async () => {
  const running = inOwnGroup("setsid", ...command);
  expect(await signalsAfter(running, (pid) => process.kill(-pid, "SIGINT"))).toEqual(["SIGINT"]);
});

test.runIf(isLinux)("Ctrl-C on a terminal reaches the command once", async () => {
  const running = wherryOnTerminal(["run", "--", ...command]);
  expect(await signalsAfter(running, () => running.child.stdin.write("\x03"))).toEqual(["SIGINT"]);
});
