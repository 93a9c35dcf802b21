import { HttpTransport, type JsonRequest } from "../../client/http-transport.ts";
import { readKubeconfig } from "../../client/kubeconfig.ts";
import { FAULTS_PATH } from "../../model/meta/admin-paths.ts";
import { StatusError, UserError } from "../../model/meta/errors.ts";
import type { Fault, ListedFault } from "../../model/simulation/faults.ts";
import { counted } from "../../model/values/wording.ts";
import { realClock } from "../../time/real-clock.ts";
import { printable } from "../../wire/terminal-text.ts";

interface SimFlags {
  readonly kubeconfig?: string;
}

const nodeReports = {
  add: "is added",
  fail: "has lost power, which the cluster notices after 50 s",
  revive: "has power again",
};

/** Sends a request to the simulation's controls, and returns the reply. */
async function sendControl<T>(request: JsonRequest, { kubeconfig }: SimFlags): Promise<T> {
  const connection = await readKubeconfig(kubeconfig);
  const transport = new HttpTransport(connection, realClock);
  let answer: unknown;
  try {
    // The request is a stream, which has no timeout, because advancing a busy cluster by a week can take long.
    await transport.stream(request, (reply) => {
      answer = reply;
    });
    return answer as T;
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    const isNotWherry = error.code === 404 && !error.details?.name;
    throw new UserError(isNotWherry ? `${connection.server} is not a Wherry cluster` : error.message, { cause: error });
  } finally {
    transport.close();
  }
}

export async function advanceClock(duration: string, flags: SimFlags): Promise<void> {
  const path = `/sim/clock/advance?by=${encodeURIComponent(duration)}`;
  const { now } = await sendControl<{ now: string }>({ method: "POST", path }, flags);
  process.stdout.write(printable(`The cluster's time is now ${now}.\n`));
}

export async function changeNode(action: keyof typeof nodeReports, name: string, flags: SimFlags): Promise<void> {
  if (!name) throw new UserError("the node's name is empty");
  await sendControl({ method: "POST", path: `/sim/nodes/${encodeURIComponent(name)}/${action}` }, flags);
  process.stdout.write(printable(`Node ${name} ${nodeReports[action]}.\n`));
}

export async function addFault(name: string | undefined, flags: SimFlags & Fault): Promise<void> {
  const { kubeconfig, times, ...options } = flags;
  const error = /^\d+$/.test(name ?? "") ? Number(name) : name;
  // JSON has no infinity.
  const body = { ...options, error, times: times && Math.min(times, Number.MAX_SAFE_INTEGER) };
  const { id } = await sendControl<ListedFault>({ method: "POST", path: FAULTS_PATH, body }, { kubeconfig });
  process.stdout.write(`${id}\n`);
}

export async function listFaults(flags: SimFlags): Promise<void> {
  const { items } = await sendControl<{ items: ListedFault[] }>({ method: "GET", path: FAULTS_PATH }, flags);
  process.stdout.write(printable(`${JSON.stringify(items, null, 2)}\n`));
}

export async function clearFaults(id: string | undefined, flags: SimFlags): Promise<void> {
  const path = id === undefined ? FAULTS_PATH : `${FAULTS_PATH}?id=${encodeURIComponent(id)}`;
  const { items } = await sendControl<{ items: ListedFault[] }>({ method: "DELETE", path }, flags);
  process.stdout.write(`Cleared ${counted(items.length, "fault")}.\n`);
}
