import type { PlanSettings } from "../plan-request.ts";
import type { EndOptions } from "./read-end.ts";
import type { Paths } from "./trees.ts";

export interface RepositoryRequest extends Paths, PlanSettings, Pick<EndOptions, "mode" | "release" | "values"> {
  readonly namespace?: string | undefined;
  /** Whether to start from the cluster of the current kubeconfig context. */
  readonly live?: boolean | undefined;
  /** The file that accepts findings. The default is `.wherry.yaml` at the top of the repository. */
  readonly config?: string | undefined;
  /** Called with the number of YAML and JSON files in the paths that nothing reads, if no change tells which matter. */
  readonly onSkipped?: (count: number) => void;
}
