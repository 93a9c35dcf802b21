import { isUtf8 } from "node:buffer";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { privilegedUser } from "../../api/auth/users.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { nodes, pods, secrets } from "../../model/generated/resources.ts";
import { UserError } from "../../model/meta/errors.ts";
import { own } from "../../model/values/json.ts";
import { parseSpanMs } from "../../model/values/time.ts";
import type { CommandName, InputOf, ResultOf } from "../protocol.ts";
import { remove, restart, scale, setImage, setPaused, undo } from "./workload-actions.ts";

type Handlers = { [Name in CommandName]: (cluster: Cluster, input: InputOf<Name>) => Promise<ResultOf<Name>> };

const logLimits = { tailLines: "1000", limitBytes: String(2 ** 20) };

const handlers: Handlers = {
  scale,
  setImage,
  restart,
  setPaused,
  undo,
  delete: remove,
  plan: async (cluster, input) => (await import("./manifest-actions.ts")).plan(cluster, input),
  apply: async (cluster, input) => (await import("./manifest-actions.ts")).apply(cluster, input),

  async cordon({ client }, { name, isCordoned }) {
    await client.patch(nodes, { name }, { type: "strategic", body: { spec: { unschedulable: isCordoned || null } } });
    return `Node ${name} is ${isCordoned ? "cordoned" : "uncordoned"}.`;
  },
  async setNodeDown({ simulation }, { name, isDown }) {
    await (isDown ? simulation.failNode(name) : simulation.reviveNode(name));
    return isDown ? `Node ${name} has lost power. Wind the clock to see the cluster notice.` : `Node ${name} is back.`;
  },
  async wind({ simulation }, { duration }) {
    const durationMs = parseSpanMs(duration);
    if (durationMs === undefined) throw new UserError(`"${duration}" is no duration such as 90s, 10m or 2d12h`);
    await simulation.advance(durationMs);
    return `The clock is wound forward by ${duration}.`;
  },
  async logs({ api }, { namespace, name, container, previous }) {
    const { group, version, plural } = pods;
    const query = new URLSearchParams({ container, previous: String(previous), ...logLimits });
    const target = { group, version, plural, namespace, name, subresource: "log" };
    const { stream = [] } = await api.handle({ ...target, user: privilegedUser("wherry-admin"), verb: "get", query });
    return text(Readable.from(stream));
  },
  async revealSecret({ client }, { namespace, name }) {
    const { data = {} } = await client.get(secrets, { namespace, name });
    return Object.entries(data).map(([key, encoded]) => {
      const bytes = Buffer.from(encoded ?? "", "base64");
      return [key, isUtf8(bytes) ? String(bytes) : `(base64) ${encoded}`];
    });
  },
};

export async function runCommand(cluster: Cluster, name: string, input: unknown): Promise<unknown> {
  const handler = own<Handlers[CommandName]>(handlers, name);
  if (!handler) throw new UserError(`there is no command named ${name}`);
  if (typeof input !== "object" || input === null) throw new UserError(`${name} needs an object as its input`);
  return handler(cluster, input as never);
}
