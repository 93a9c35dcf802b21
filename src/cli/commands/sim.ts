import { HttpTransport } from "../../client/http-transport.ts";
import { readKubeconfig } from "../../client/kubeconfig.ts";
import { StatusError, UserError } from "../../model/meta/errors.ts";
import { realClock } from "../../time/real-clock.ts";
import { printable } from "../terminal.ts";

interface SimFlags {
  readonly kubeconfig?: string;
}

const nodeReports = {
  add: "is added",
  fail: "has lost power, which the cluster notices after 50 s",
  revive: "has power again",
};

/** Gives the cluster's time afterwards. */
async function control(path: string, { kubeconfig }: SimFlags): Promise<string> {
  const connection = await readKubeconfig(kubeconfig);
  const transport = new HttpTransport(connection, realClock);
  let now = "";
  try {
    // As a stream, which has no time limit: winding a busy cluster through a week takes a while.
    await transport.stream({ method: "POST", path: `/sim/${path}` }, (reply) => {
      ({ now } = reply as { now: string });
    });
    return now;
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    const isForeign = error.code === 404 && !error.details?.name;
    throw new UserError(isForeign ? `${connection.server} is not a Wherry cluster` : error.message, { cause: error });
  } finally {
    transport.close();
  }
}

export async function advanceClock(duration: string, flags: SimFlags): Promise<void> {
  const now = await control(`clock/advance?by=${encodeURIComponent(duration)}`, flags);
  process.stdout.write(printable(`The cluster's time is now ${now}.\n`));
}

export async function changeNode(action: keyof typeof nodeReports, name: string, flags: SimFlags): Promise<void> {
  if (!name) throw new UserError("the node's name is empty");
  await control(`nodes/${encodeURIComponent(name)}/${action}`, flags);
  process.stdout.write(printable(`Node ${name} ${nodeReports[action]}.\n`));
}
