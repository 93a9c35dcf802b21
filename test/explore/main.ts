// Explores operators with planted bugs, which must be found, and their sound versions, in which nothing may be.
// Usage: npm run test:explore -- [--rounds N] [--only OPERATOR]... [PART...]
//   PART      bugs, sound, or real for other projects' operators, whose findings are only printed (default: bugs sound)
//   --only    an operator's name in operators.ts (default: all)
//   --rounds  how often each sound version is explored (default: 20)
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Report } from "../../src/explore/report.ts";
import { ISOLATED } from "../go/tools.ts";
import * as operators from "./operators.ts";

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "20" }, only: { type: "string", multiple: true } },
  allowPositionals: true,
});
const rounds = Number(values.rounds);
const isChosen = ({ name }: operators.Operator) => values.only?.includes(name) ?? true;
const planted = operators.planted.filter(isChosen);
const real = operators.real.filter(isChosen);

function explore(title: string, args: readonly string[]): Report["findings"] {
  const startedMs = performance.now();
  const command = [process.execPath, resolve("dist/wherry.js"), "explore", "-o", "json", ...args];
  const { status, stdout } = spawnSync(ISOLATED, command, {
    cwd: "test/explore",
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (status !== 0 && status !== 1) throw new Error(`${title} could not be explored`);
  const { runs, findings, faults }: Report = JSON.parse(stdout);
  const seconds = Math.round((performance.now() - startedMs) / 1000);
  const counts = `${findings.length} findings, ${faults.tried} of ${faults.planned} faults, ${faults.unconfirmed} unconfirmed`;
  console.log(`${title}: ${counts}, ${runs} runs, ${seconds} s`);
  for (const { id, differences } of findings) console.log(`  ${id}: ${differences[0]?.message}`);
  return findings;
}

function tally(what: string, results: readonly boolean[]): string {
  if (results.includes(false)) process.exitCode = 1;
  return `${results.filter(Boolean).length} of ${results.length} ${what}`;
}

const parts: Record<string, () => string[]> = {
  bugs: () =>
    planted.map(({ name, prepare, bugs = [] }) => {
      const args = prepare();
      const results = bugs.map(([bug, fault, difference]) => {
        const isFound = explore(`${name} ${bug}`, [...args, bug]).some(
          (finding) => finding.fault === fault && finding.differences.some(({ message }) => difference.test(message)),
        );
        if (!isFound) console.log(`  MISSED: no ${fault} finding matches ${difference}`);
        return isFound;
      });
      return tally(`planted bugs found in ${name}`, results);
    }),
  sound: () =>
    planted.map(({ name, prepare }) => {
      const args = prepare();
      const results = Array.from(
        { length: rounds },
        (_, round) => explore(`${name} sound ${round + 1}`, args).length === 0,
      );
      return tally(`explorations of the sound ${name} operator found nothing`, results);
    }),
  real: () => real.map(({ name, prepare }) => `${explore(name, prepare()).length} findings in ${name}`),
};

const chosen = positionals.length > 0 ? positionals : ["bugs", "sound"];
if (!(rounds >= 1) || !chosen.every((part) => Object.hasOwn(parts, part)))
  throw new Error("usage: npm run test:explore -- [--rounds N] [--only OPERATOR]... [bugs] [sound] [real]");
const summary = chosen.flatMap((part) => parts[part]?.());
if (summary.length === 0) throw new Error(`no operator of these parts is named ${values.only}`);
console.log(`\n${summary.join("\n")}`);
