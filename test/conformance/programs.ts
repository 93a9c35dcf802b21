// The suite, the programs of its images and containerd 2, built from the Go modules that the folders here require.
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { output } from "../go/tools.ts";

/** Programs, results and logs. */
export const WORK = resolve("node_modules/.cache/wherry/conformance");
const PROGRAMS = join(WORK, "programs");
const CONTAINERD_2 = join(WORK, "containerd2");

/** The suite mostly waits, so it is compiled without optimisation, which is several times faster. */
const FLAGS = ["-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w -X k8s.io/component-base/version.gitVersion=v1.34.3"];

const go = (module, ...args) =>
  output("go", args, { cwd: join("test/conformance", module), env: { ...process.env, CGO_ENABLED: "0" } });

/** Builds what is missing, and gives the environment that ./cluster needs. */
export function prepare({ usesContainerd2 }) {
  mkdirSync(PROGRAMS, { recursive: true });
  const suite = join(PROGRAMS, "e2e.test");
  if (!existsSync(suite)) go("suite", "test", "-c", "-vet=off", ...FLAGS, "-o", suite, "k8s.io/kubernetes/test/e2e");
  if (!existsSync(join(PROGRAMS, "sample-apiserver"))) go("suite", "build", ...FLAGS, "-o", `${PROGRAMS}/`, "tool");
  if (usesContainerd2 && !existsSync(CONTAINERD_2))
    go("containerd", "build", ...FLAGS, "-o", `${CONTAINERD_2}/`, "tool");
  const references = ["1.34", "coredns"].map((name) => output("test/reference/cluster", ["install", name]));
  return {
    ...process.env,
    PROGRAMS,
    SOURCE: go("suite", "list", "-m", "-f", "{{.Dir}}", "k8s.io/kubernetes"),
    PATH: [PROGRAMS, ...(usesContainerd2 ? [CONTAINERD_2] : []), ...references, process.env.PATH].join(delimiter),
  };
}
