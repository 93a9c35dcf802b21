import { readKubeconfig } from "../../client/kubeconfig.ts";
import { DASHBOARD_PATH } from "../../model/meta/admin-paths.ts";
import { printableLine } from "../../wire/terminal-text.ts";
import { withWherryAt } from "../running-cluster.ts";

export async function dashboard({ kubeconfig }: { readonly kubeconfig?: string }): Promise<void> {
  const { link } = await withWherryAt(await readKubeconfig(kubeconfig), (transport) =>
    transport.send<{ link: string }>({ method: "GET", path: DASHBOARD_PATH }),
  );
  process.stdout.write(`${printableLine(link)}\n`);
}
