import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { stringify } from "yaml";
import { planRepository } from "../../src/plan/plan-repository.ts";
import { findingsOf } from "../../src/plan/report/summary.ts";
import { scratchFolder } from "./folders.ts";
import { yamlOf } from "./plan.ts";

/** Writes files, each given as text, bytes, an object or a list of objects. `null` deletes a file or a folder. */
export function writeFiles(top, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(top, name);
    rmSync(path, { recursive: true, force: true });
    if (content === null) continue;
    mkdirSync(dirname(path), { recursive: true });
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(path, isRaw ? content : Array.isArray(content) ? yamlOf(content) : stringify(content));
  }
}

/** A git repository with these files in its one commit. `plan` edits the working tree, and plans that. */
export function repositoryWith(files) {
  const top = realpathSync(scratchFolder());
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd: top });
  writeFiles(top, files);
  git("init", "-q");
  git("remote", "add", "origin", "git@example.com:team/site.git");
  git("add", ".");
  git("commit", "-qm", "first");
  async function plan(edits = {}, { paths = ["."], ...options } = {}) {
    writeFiles(top, edits);
    const result = await planRepository({ paths: paths.map((path) => join(top, path)), fromGit: "HEAD", ...options });
    const fileOf = (file) => (file.startsWith(top) ? relative(top, file) : file);
    const changed = result.objects.filter(({ action }) => action !== "unchanged");
    return {
      ...result,
      /** A line for each object that changes. */
      actions: changed.map(({ environment, action, kind, name }) =>
        [environment && `${environment}:`, action, kind, name].filter(Boolean).join(" "),
      ),
      /** A line for each error and each warning. */
      problems: findingsOf(result)
        .filter(({ finding }) => finding.severity !== "info")
        .map(({ finding: { severity, code, file } }) => `${severity} ${code} ${fileOf(file)}`),
    };
  }
  return { top, git, plan };
}

export const OWN_URL = "https://example.com/team/site";

export const application = (name, source, spec = {}, metadata = {}) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Application",
  metadata: { name, namespace: "argocd", ...metadata },
  spec: {
    source: { repoURL: OWN_URL, ...source },
    destination: { name: "in-cluster", namespace: "shop" },
    syncPolicy: { automated: { prune: true } },
    ...spec,
  },
});
