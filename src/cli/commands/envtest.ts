import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { writeAssets } from "../../envtest/assets.ts";
import { UserError } from "../../model/meta/errors.ts";
import { behaviorsOf, type KubeVersionFlag, type WorkloadFlags } from "../cluster-flags.ts";
import { runCommand } from "../run-command.ts";

function findKubectl(): string | undefined {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => resolve(folder, "kubectl"));
  return candidates.find((path) => existsSync(path));
}

export async function envtest(
  [program, ...args]: readonly string[],
  flags: WorkloadFlags & KubeVersionFlag,
): Promise<void> {
  if (process.platform === "win32") throw new UserError("envtest's stand-ins are shell scripts; on Windows, use WSL");
  const { nodes, controllers, realistic, allowedUnsafeSysctls, addons } = flags;
  const extras = {
    minor: flags.kubeVersion,
    nodes,
    controllers,
    realistic,
    allowedUnsafeSysctls,
    addons,
    behaviors: await behaviorsOf(flags),
  };
  // A wrong name is refused here, where the user sees it at once.
  if (controllers)
    await (await import("../../cluster/components.ts")).loadControllers({
      controllers,
      addons: Boolean(nodes && addons),
    });
  const programs = dirname(realpathSync(process.argv[1] ?? ""));
  const { root, folder } = writeAssets({ programs, extras, kubectl: findKubectl() });
  if (program === undefined) return void process.stdout.write(`${folder}\n`);
  if (program === "") throw new UserError("the command to run is empty");
  process.exitCode = await runCommand(program, args, {
    ...process.env,
    KUBEBUILDER_ASSETS: folder,
    // These outrank KUBEBUILDER_ASSETS, which Kubebuilder's Makefile sets for itself.
    TEST_ASSET_ETCD: join(folder, "etcd"),
    TEST_ASSET_KUBE_APISERVER: join(folder, "kube-apiserver"),
    // setup-envtest then answers with this folder, and downloads nothing.
    ENVTEST_USE_ENV: "true",
    KUBE_API_TEST_DIR: root,
  });
}
