// Compares `wherry migrate` with `kubectl-convert` on the same files. Needs kubectl-convert, and helm for charts.
// Usage, after a build: node bench/migrate-corpus.mjs FOLDER
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { parseAllDocuments } from "yaml";

const wherry = fileURLToPath(new URL("../dist/wherry.js", import.meta.url));
const source = process.argv[2];
if (!source) throw new Error("name a folder of manifests");

function run(program, args) {
  const result = spawnSync(program, args, {
    encoding: "utf8",
    maxBuffer: 2 ** 30,
    env: { ...process.env, KUBECONFIG: "none" },
  });
  if (result.error) throw result.error;
  return result;
}

const commentsIn = (text) => text.match(/(?<=^|\s)#.*/gm) ?? [];
const isOld = (apiVersion) => /v\d(alpha|beta)\d|\{\{/.test(apiVersion);
const newTally = () => ({ "moved to a current version": 0, "comments lost": 0 });

function count(tally, moved, before, after) {
  tally["moved to a current version"] += moved;
  tally["comments lost"] += Math.max(commentsIn(before).length - commentsIn(after).length, 0);
}

const copy = mkdtempSync(join(tmpdir(), "wherry-bench-"));
try {
  cpSync(source, copy, { recursive: true });
  const { summary, files } = JSON.parse(
    run(process.execPath, [wherry, "migrate", copy, "--write", "-o", "json"]).stdout,
  );
  const ours = newTally();
  const theirs = newTally();
  let oldCount = 0;
  for (const { file, objects } of files) {
    const old = objects.filter(({ apiVersion, outcome }) => isOld(apiVersion) && outcome !== "current");
    if (old.length === 0) continue;
    oldCount += old.length;
    const original = join(source, relative(copy, file));
    const before = readFileSync(original, "utf8");
    count(ours, old.filter(({ migratedTo }) => migratedTo).length, before, readFileSync(file, "utf8"));

    const { status, stdout } = run("kubectl-convert", ["--local", "-f", original]);
    if (status !== 0) continue;
    const converted = parseAllDocuments(stdout).flatMap((document) => document.toJS()?.items ?? document.toJS() ?? []);
    const isMoved = ({ kind, name }) =>
      converted.some((each) => each.kind === kind && each.metadata?.name === name && !isOld(each.apiVersion));
    count(theirs, old.filter(isMoved).length, before, stdout);
  }
  console.log(summary, `\n${oldCount} objects have an old version, or one that a template chooses`);
  console.table({ "wherry migrate": ours, "kubectl-convert": theirs });
} finally {
  rmSync(copy, { recursive: true, force: true });
}
