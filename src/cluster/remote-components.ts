import { httpClient } from "../client/http-client.ts";
import type { KubeContext } from "../client/kubeconfig.ts";
import { HttpTransport } from "../client/http-transport.ts";
import { namespaces } from "../model/generated/resources.ts";
import { StatusError, UserError } from "../model/meta/errors.ts";
import type { Settings } from "../model/settings/settings.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { realClock } from "../time/real-clock.ts";
import { unseededRandom } from "../time/unseeded-random.ts";
import { createComponents } from "./components.ts";

/** Runs controllers, scheduler and simulated nodes against another API server. Gives a function that stops them. */
export async function runRemoteComponents(
  connection: KubeContext,
  settings: Settings,
  reportError: ReportError,
): Promise<() => void> {
  const transport = new HttpTransport(connection, realClock);
  const components = createComponents({
    settings,
    reportError,
    clock: realClock,
    random: unseededRandom(),
    credentials: { rootCertificate: connection.caBundle ?? "" },
    clientFor: (_username, fieldManager) => httpClient(transport, fieldManager),
  });
  const stop = () => {
    components.stop();
    transport.close();
  };
  try {
    // Informers retry for ever, so a wrong address or credential must be found first.
    await httpClient(transport, "wherry").list(namespaces, { limit: 1 });
    await components.start();
    return stop;
  } catch (error) {
    stop();
    throw error instanceof StatusError ? new UserError(error.message, { cause: error }) : error;
  }
}
