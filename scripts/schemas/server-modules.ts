// The Go modules in which the servers of the releases that conda-forge lacks are built.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "./survey.ts";

const FOLDER = "test/reference/servers";
const PROGRAMS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];

export const builtReleases = () => readdirSync(FOLDER).sort();

/** `version` is such as `1.38.0`. Upstream's module names its staging modules at a version that does not exist. */
export function addServerModule(version: string): void {
  const [, minor, patch] = /^1\.(\d+)\.(\d+)$/.exec(version) ?? [];
  if (!patch) throw new Error(`${version} is not a version such as 1.38.0`);
  const upstream = readFileSync(run("go", "list", "-m", "-f", "{{.GoMod}}", `k8s.io/kubernetes@v${version}`), "utf8");
  const staging = [...upstream.matchAll(/(\S+) => \.\/staging/g)].map(([, name]) => name);
  const block = (keyword: string, lines: string[]) => `${keyword} (\n${lines.map((line) => `\t${line}\n`).join("")})`;
  const sections = [
    "module wherry.test/servers",
    /^go .*/m.exec(upstream)?.[0],
    `require k8s.io/kubernetes v${version}`,
    block(
      "tool",
      PROGRAMS.map((name) => `k8s.io/kubernetes/cmd/${name}`),
    ),
    block(
      "replace",
      staging.map((name) => `${name} => ${name} v0.${minor}.${patch}`),
    ),
  ];
  const folder = join(FOLDER, `1.${minor}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  writeFileSync(join(folder, "go.mod"), `${sections.join("\n\n")}\n`);
  // This adds the indirect requirements and go.sum.
  run("go", "list", "-C", folder, "-mod=mod", "-deps", "tool");
}

/** The folder of the module k8s.io/api that a release's servers are built with. */
export function apiModuleOf(release: string): string {
  return JSON.parse(run("go", "mod", "download", "-C", join(FOLDER, release), "-json", "k8s.io/api")).Dir;
}
