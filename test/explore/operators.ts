// The operators that `npm run test:explore` explores, and what it must find in them.
import { join, resolve } from "node:path";
import { output, WORK } from "../go/tools.ts";

export interface Operator {
  readonly name: string;
  /** Builds it, and gives the arguments of `wherry explore`, with paths from this folder. */
  prepare(): string[];
  /** For each planted bug: its argument, and the fault and the difference that must be among the findings. */
  readonly bugs?: readonly (readonly [argument: string, fault: string, difference: RegExp])[];
}

const REAL = "test/go/operators";
const PERCONA = "test/go/percona";

function build(module: string, path: string, name: string): string {
  const program = join(WORK, "explore", name);
  output("go", ["build", "-ldflags=-s -w", "-o", program, path], { cwd: module });
  return program;
}

const sourceOf = (module: string, path: string) => output("go", ["list", "-f", "{{.Dir}}", path], { cwd: module });
const database = ["-f", "setup.yaml", "--steps", "create.yaml", "upgrade.yaml", "delete:create.yaml"];

export const planted: readonly Operator[] = [
  {
    name: "javascript",
    prepare: () => [...database, "--", process.execPath, resolve("test/explore/operator.js")],
    bugs: [
      ["skips-service", "crash", /^Service default\/db is missing/],
      ["forgets-password", "crash", /^Secret default\/db had data.password replaced/],
      ["repeats-create", "lost-reply", /^Job default\/db-migrate-\* matches 2 objects/],
      ["ignores-conflict", "conflict", /^Database default\/db has .* in status.version/],
      ["needs-event", "missed", /^ConfigMap kube-public\/db exists/],
    ],
  },
  {
    name: "go",
    prepare: () => [...database, "create.yaml", "--", build("test/go", "./planted", "planted")],
    bugs: [
      ["-bug=finalizes-early", "crash", /^PersistentVolumeClaim default\/data-db-0 exists/],
      ["-bug=expands-late", "crash", /^PersistentVolumeClaim .* "1Gi" in spec.resources.requests.storage/],
      ["-bug=counts-in-cache", "lag", /^Job default\/db-migrate-\* matches/],
      ["-bug=deletes-by-name", "stale", /^PersistentVolumeClaim default\/data-db-0 was deleted twice/],
    ],
  },
];

export const real: readonly Operator[] = [
  {
    name: "sample-controller",
    prepare() {
      const path = "k8s.io/sample-controller";
      const definition = join(sourceOf(REAL, path), "artifacts/examples/crd-status-subresource.yaml");
      const steps = ["real/foo.yaml", "real/foo-scaled.yaml", "delete:real/foo.yaml", "real/foo.yaml"];
      const command = ["sh", "-c", 'exec "$0" -kubeconfig "$KUBECONFIG"', build(REAL, path, "sample-controller")];
      return ["-f", definition, "--steps", ...steps, "--", ...command];
    },
  },
  {
    name: "kuberay",
    prepare() {
      const path = "github.com/ray-project/kuberay/ray-operator";
      const steps = ["real/ray.yaml", "real/ray-scaled.yaml", "delete:real/ray.yaml"];
      const flags = ["-metrics-addr=0", "-health-probe-bind-address=0", "-leader-election-namespace=default"];
      const definitions = join(sourceOf(REAL, path), "config/crd");
      return ["-f", definitions, "--steps", ...steps, "--", build(REAL, path, "kuberay"), ...flags];
    },
  },
  {
    name: "percona-mongodb",
    prepare() {
      const path = "github.com/percona/percona-server-mongodb-operator/cmd/manager";
      const setUp = [join(sourceOf(PERCONA, path), "../../config/crd/bases"), "real/operator-pod.yaml"];
      const steps = ["real/mongo-arbiter.yaml", "real/mongo.yaml", "real/mongo-arbiter.yaml"];
      const variables = ["WATCH_NAMESPACE=default", "DISABLE_TELEMETRY=true"];
      const flags = ["-metrics-bind-address=0", "-health-probe-bind-address=0"];
      const command = ["real/as-in-pod", ...variables, build(PERCONA, path, "percona-mongodb"), ...flags];
      // Without pods, the operator does not try to connect to MongoDB.
      const options = ["--controllers=*,-statefulset", "--faults", "stale"];
      return ["-f", ...setUp, "--steps", ...steps, ...options, "--", ...command];
    },
  },
];
