import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { httpClient } from "../client/http-client.ts";
import { HttpTransport } from "../client/http-transport.ts";
import type { KubeContext } from "../client/kubeconfig.ts";
import { serverMinorOf } from "../client/server-release.ts";
import type { Controller } from "../controllers/runner/controller.ts";
import { namespaces } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { sleep } from "../model/interfaces/clock.ts";
import { StatusError, UserError } from "../model/meta/errors.ts";
import { releaseNearest } from "../model/release/release.ts";
import type { Settings } from "../model/settings/settings.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { LeaderElection, type Term } from "../reconcile/leader-election.ts";
import { realClock } from "../time/real-clock.ts";
import { unseededRandom } from "../time/unseeded-random.ts";
import { createComponents, loadControllers } from "./components.ts";

const RESIGN_TIMEOUT_MS = 2_000;

/** Upstream's programs. Each elects its leader by a Lease of its own name in kube-system. */
export type Program = "kube-controller-manager" | "kube-scheduler";

const programOf = ({ name }: Controller): Program =>
  name === "scheduler" ? "kube-scheduler" : "kube-controller-manager";

const asUserError = (error: unknown) =>
  error instanceof StatusError ? new UserError(error.message, { cause: error }) : error;

export interface RemoteOptions {
  readonly connection: KubeContext;
  readonly settings: Settings;
  readonly reportError: ReportError;
  /** Called when a program's work begins here, and when it has to wait for its Lease. */
  onLeadership(program: Program, isLeading: boolean): void;
}

export interface RemoteComponents {
  /** The programs whose Leases the selected controllers need. */
  readonly programs: readonly Program[];
  stop(): Promise<void>;
}

/** Runs controllers, scheduler and simulated nodes against another API server, each while it holds upstream's Lease. */
export async function runRemoteComponents(options: RemoteOptions): Promise<RemoteComponents> {
  const { connection, settings, reportError, onLeadership } = options;
  const selectedControllers = await loadControllers(settings);
  const controllers = selectedControllers({ rootCertificate: connection.caBundle ?? "" });
  const programs = [...new Set(controllers.map(programOf))].sort();
  const transport = new HttpTransport(connection, realClock);
  const client = httpClient(transport, "wherry");
  const stopping = new AbortController();
  const release = releaseNearest(
    await serverMinorOf(transport).catch((error) => {
      transport.close();
      throw asUserError(error);
    }),
  );
  const environment = { clock: realClock, release, reportError, signal: stopping.signal };
  const identity = `${hostname()}_${randomUUID()}`;
  const leading = new Set<Program>();

  /** Each term gets components of its own, as a new process would. */
  function componentsFor(signal: AbortSignal, fence = (client: Client) => client) {
    const components = createComponents({
      settings,
      release,
      reportError,
      makeControllers: () => controllers,
      clock: realClock,
      random: unseededRandom(),
      clientFor: (_username, fieldManager) => fence(httpClient(transport, fieldManager)),
    });
    signal.addEventListener("abort", components.stop);
    return components;
  }

  async function lead(program: Program, term: Term): Promise<void> {
    const { start, run } = componentsFor(term.signal, (client) => term.fence(client));
    const own = controllers.filter((controller) => programOf(controller) === program);
    // The simulated nodes go with the first Lease, so that only one process runs them.
    await (program === programs[0] ? start(own) : run(own));
    if (term.signal.aborted) return;
    leading.add(program);
    onLeadership(program, true);
    term.signal.addEventListener("abort", () => stopping.signal.aborted || onLeadership(program, false));
  }

  const elections = programs.map((name) => {
    const lease = { namespace: "kube-system", name };
    return new LeaderElection({ client, environment, lease, identity, lead: (term) => lead(name, term) });
  });

  async function stop(): Promise<void> {
    stopping.abort();
    // The server may be gone. The next leader then waits for the Leases to expire.
    const waiting = new AbortController();
    const resigning = Promise.allSettled(elections.map((election) => election.resign()));
    await Promise.race([resigning, sleep(realClock, RESIGN_TIMEOUT_MS, waiting.signal)]);
    waiting.abort();
    transport.close();
  }

  try {
    // Informers retry for ever, so a wrong address or credential must be found first.
    await client.list(namespaces, { limit: 1 });
    if (programs.length === 0) await componentsFor(stopping.signal).start();
    for (const election of elections) await election.start();
    for (const program of programs) if (!leading.has(program)) onLeadership(program, false);
    return { programs, stop };
  } catch (error) {
    await stop();
    throw asUserError(error);
  }
}
