import { HttpTransport } from "../../client/http-transport.ts";
import { readKubeconfig } from "../../client/kubeconfig.ts";
import { StatusError, UserError } from "../../model/meta/errors.ts";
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

/** Sends a request to the simulation's controls, and returns the cluster's time after it. */
async function sendControl(path: string, { kubeconfig }: SimFlags): Promise<string> {
  const connection = await readKubeconfig(kubeconfig);
  const transport = new HttpTransport(connection, realClock);
  let now = "";
  try {
    // The request is a stream, which has no timeout, because advancing a busy cluster by a week can take long.
    await transport.stream({ method: "POST", path: `/sim/${path}` }, (reply) => {
      ({ now } = reply as { now: string });
    });
    return now;
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    const isNotWherry = error.code === 404 && !error.details?.name;
    throw new UserError(isNotWherry ? `${connection.server} is not a Wherry cluster` : error.message, { cause: error });
  } finally {
    transport.close();
  }
}

export async function advanceClock(duration: string, flags: SimFlags): Promise<void> {
  const now = await sendControl(`clock/advance?by=${encodeURIComponent(duration)}`, flags);
  process.stdout.write(printable(`The cluster's time is now ${now}.\n`));
}

export async function changeNode(action: keyof typeof nodeReports, name: string, flags: SimFlags): Promise<void> {
  if (!name) throw new UserError("the node's name is empty");
  await sendControl(`nodes/${encodeURIComponent(name)}/${action}`, flags);
  process.stdout.write(printable(`Node ${name} ${nodeReports[action]}.\n`));
}
