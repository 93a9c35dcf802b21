// Other projects' suites, which run unchanged. Each comes from the Go module proxy, through a module here that requires it.
// There are several modules, because the projects need different releases of controller-runtime and its dependencies.
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { PROJECT, scaffold } from "./scaffold.ts";
import { output, WORK } from "./tools.ts";

export interface Suite {
  /** The name up to its first slash is the project's. */
  readonly name: string;
  /** The folder of the Go module that requires the suite. */
  readonly module: string;
  readonly package: string;
  readonly usesGinkgo: boolean;
  /** Makes the module, if it is not one of the repository's. */
  scaffold?(): void;
  /** Does what the project's Makefile does before its tests, in a scratch folder. Returns variables for the tests. */
  prepare?(places: { source: string; scratch: string; tools: string }): Record<string, string>;
}

const KUEUE_AND_FLUX = "test/go/kueue-and-flux";

function suitesOf(project: string, module: string, root: string, paths: string[], rest: Partial<Suite> = {}): Suite[] {
  return paths.map((path) => ({
    name: `${project}/${path}`,
    module,
    package: `${root}/${path}`,
    usesGinkgo: true,
    ...rest,
  }));
}

/** Kueue's tests run its kubectl plugin, and read CRDs that kustomize has joined from the parent of PROJECT_DIR. */
const prepareKueue: Suite["prepare"] = ({ source, scratch, tools }) => {
  const components = join(source, "config/components");
  const crds = join(scratch, "config/components/crd/_output");
  mkdirSync(crds, { recursive: true });
  symlinkSync(join(components, "webhook"), join(scratch, "config/components/webhook"));
  symlinkSync(join(source, "hack"), join(scratch, "hack"));
  output(join(tools, "kustomize"), ["build", join(components, "crd"), "--output", crds]);
  const plugins = join(WORK, "kueue/plugins");
  output("go", ["build", "-o", join(plugins, "kubectl-kueue"), "sigs.k8s.io/kueue/cmd/kueuectl"], {
    cwd: KUEUE_AND_FLUX,
  });
  return { PROJECT_DIR: join(scratch, "Makefile"), PATH: [plugins, tools, process.env.PATH].join(delimiter) };
};

export const suites: readonly Suite[] = [
  { name: "example", module: "examples/go-operator", package: ".", usesGinkgo: false },
  ...suitesOf("controller-runtime", "test/go", "sigs.k8s.io/controller-runtime/pkg", [
    "builder",
    "cache",
    "client",
    "controller",
    "envtest",
    "manager",
    "webhook",
  ]),
  ...suitesOf("flux", KUEUE_AND_FLUX, "github.com/fluxcd/pkg", ["ssa"], { usesGinkgo: false }),
  ...suitesOf("jobset", "test/go/jobset", "sigs.k8s.io/jobset/test/integration", ["controller", "webhook"]),
  ...suitesOf("kubebuilder", PROJECT, "./internal", ["controller", "webhook/v1"], { scaffold }),
  ...suitesOf(
    "kueue",
    KUEUE_AND_FLUX,
    "sigs.k8s.io/kueue/test/integration/singlecluster",
    [
      "controller/core",
      "controller/jobs/job",
      "controller/jobs/pod",
      "conversion",
      "kueuectl",
      "scheduler",
      "webhook/core",
    ],
    { prepare: prepareKueue },
  ),
];
