import { httpClient } from "../../client/http-client.ts";
import { HttpTransport } from "../../client/http-transport.ts";
import { readKubeconfig } from "../../client/kubeconfig.ts";
import { createComponents } from "../../cluster/components.ts";
import { namespaces } from "../../model/generated/resources.ts";
import { messageOf, StatusError, UserError } from "../../model/meta/errors.ts";
import { realClock } from "../../time/real-clock.ts";
import { unseededRandom } from "../../time/unseeded-random.ts";
import { behaviorsOf, type WorkloadFlags } from "../cluster-flags.ts";
import { stopSignal } from "../stop-signal.ts";
import { printable, reportError } from "../terminal.ts";

export async function controllers({ kubeconfig, ...flags }: WorkloadFlags & { kubeconfig: string }): Promise<void> {
  const connection = await readKubeconfig(kubeconfig);
  const transport = new HttpTransport(connection, realClock);
  const clientFor = (_username: string, fieldManager: string) => httpClient(transport, fieldManager);
  const credentials = { rootCertificate: String(connection.tls.ca ?? "") };
  const workloads = createComponents(
    { ...flags, behaviors: await behaviorsOf(flags), reportError },
    { clock: realClock, random: unseededRandom(), credentials, clientFor },
  );
  try {
    // Informers retry for ever, so a wrong address or credential must be found first.
    await httpClient(transport, "wherry").list(namespaces, { limit: 1 });
    await workloads.start();
    const stopped = stopSignal();
    process.stdout.write(
      printable(`Controllers and simulated nodes are running against ${connection.server}. Ctrl-C stops them.\n`),
    );
    await stopped;
  } catch (error) {
    throw error instanceof StatusError ? new UserError(messageOf(error), { cause: error }) : error;
  } finally {
    workloads.stop();
    transport.close();
  }
}
