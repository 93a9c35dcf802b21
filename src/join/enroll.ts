import { httpClient } from "../client/http-client.ts";
import { HttpTransport } from "../client/http-transport.ts";
import { randomSuffix } from "../model/interfaces/random.ts";
import { StatusError, UserError } from "../model/meta/errors.ts";
import { hostNodeName } from "../node/host/registration.ts";
import { realClock } from "../time/real-clock.ts";
import { unseededRandom } from "../time/unseeded-random.ts";
import { expiryOf, requestCertificate } from "./node-certificate.ts";
import type { Enrollment } from "./node-folder.ts";
import { caHashOf, fetchAuthority, SERVER_NAME } from "./trust.ts";

export interface JoinRequest {
  readonly server: string;
  readonly token?: string | undefined;
  readonly caHash?: string | undefined;
  readonly nodeName?: string | undefined;
  readonly runtime: Enrollment["runtime"];
}

/** A simulated node's name gets a random suffix, because one host can run any number of them. */
function defaultName(runtime: Enrollment["runtime"]): string {
  return runtime === "cri" ? hostNodeName() : `${hostNodeName().slice(0, 57)}-${randomSuffix(unseededRandom())}`;
}

function differenceOf(saved: Enrollment, { caHash, nodeName, runtime }: JoinRequest): string | undefined {
  if (caHash && caHash !== caHashOf(saved.authority)) return "belongs to another cluster";
  if (nodeName && nodeName !== saved.name) return `belongs to the node ${saved.name}`;
  return runtime === saved.runtime ? undefined : `belongs to a node with --runtime ${saved.runtime}`;
}

/** Returns the saved enrollment while its certificate is valid, and otherwise trades the token for a certificate. */
export async function enroll(
  request: JoinRequest,
  { path, saved }: { path: string; saved: Enrollment | undefined },
  signal: AbortSignal,
): Promise<Enrollment> {
  const { server, token, caHash, runtime, nodeName: name = saved?.name ?? defaultName(runtime) } = request;
  const difference = saved && differenceOf(saved, request);
  if (difference) throw new UserError(`${path} ${difference}: delete it, or choose another --data-dir`);
  if (saved && expiryOf(saved.keys) > Date.now())
    return { ...saved, servers: [...new Set([server, ...saved.servers])] };
  if (!token || !caHash) {
    const why = saved ? "this node's certificate has expired" : "this node has not joined before";
    throw new UserError(`${why}, so it needs --token and --ca-hash, which \`wherry token create\` prints`);
  }
  const authority = await fetchAuthority(server, caHash);
  const transport = new HttpTransport({ server, token, tls: { ca: authority, servername: SERVER_NAME } }, realClock);
  try {
    const keys = await requestCertificate(httpClient(transport, "kubelet"), name, realClock, signal);
    return { name, runtime, authority, keys, servers: [server] };
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    const refusal = "the token is wrong or has expired; `wherry token create` makes another";
    throw new UserError(`cannot join: ${error.code === 401 ? refusal : error.message}`, { cause: error });
  } finally {
    transport.close();
  }
}
