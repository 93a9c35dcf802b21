// Cluster DNS over UDP and TCP. Names outside the cluster go to the host's resolvers.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, isIPv6, type Socket } from "node:net";
import dns, { type Answer, type Packet } from "dns-packet";
import type { View } from "../../informers/view.ts";
import { recordsOf } from "./records.ts";

export interface DnsOptions {
  readonly view: View;
  readonly host: string;
  readonly upstreams: readonly { readonly host: string; readonly port: number }[];
  readonly signal: AbortSignal;
}

type Transport = "udp" | "tcp";

const SERVFAIL = 2;
const NXDOMAIN = 3;
const UDP_BYTES_MAX = 512;
const UPSTREAM_TIMEOUT_MS = 2_000;
const IDLE_TIMEOUT_MS = 10_000;
const ALIASES_MAX = 8;

const framed = (message: Buffer) => Buffer.concat([Buffer.of(message.length >> 8, message.length & 255), message]);

async function* messagesOn(socket: Socket): AsyncGenerator<Buffer, undefined> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    bytes = Buffer.concat([bytes, chunk]);
    while (bytes.length >= 2 && bytes.length >= 2 + bytes.readUInt16BE()) {
      const end = 2 + bytes.readUInt16BE();
      yield bytes.subarray(2, end);
      bytes = bytes.subarray(end);
    }
  }
}

async function ask({ host, port }: DnsOptions["upstreams"][number], query: Buffer, transport: Transport) {
  const signal = AbortSignal.timeout(UPSTREAM_TIMEOUT_MS);
  if (transport === "tcp") {
    const socket = connect({ host, port, signal }).on("error", () => {});
    socket.write(framed(query));
    return (
      await messagesOn(socket)
        .next()
        .finally(() => socket.destroy())
    ).value;
  }
  const socket = createSocket(isIPv6(host) ? "udp6" : "udp4");
  try {
    socket.connect(port, host);
    await once(socket, "connect", { signal });
    socket.send(query);
    return (await once(socket, "message", { signal }))[0] as Buffer;
  } finally {
    socket.close();
  }
}

async function forward({ upstreams }: DnsOptions, query: Buffer, transport: Transport): Promise<Buffer | undefined> {
  for (const upstream of upstreams) {
    const reply = await ask(upstream, query, transport).catch(() => undefined);
    if (reply) return reply;
  }
  return undefined;
}

/** Follows a CNAME, since clients expect an alias to come with the records of its target. */
async function resolveAliases(options: DnsOptions, query: Packet, records: Answer[], depth = 0): Promise<Answer[]> {
  const [first] = records;
  const type = query.questions?.[0]?.type ?? "A";
  if (first?.type !== "CNAME" || type === "CNAME") return records.filter((record) => record.type === type);
  const name = first.data.replace(/\.$/, "");
  const local = recordsOf(options.view, name);
  if (local) return depth < ALIASES_MAX ? [first, ...(await resolveAliases(options, query, local, depth + 1))] : [];
  const reply = await forward(options, dns.encode({ ...query, questions: [{ type, name }] }), "udp");
  return [first, ...((reply && dns.decode(reply).answers) ?? [])];
}

/** Answers one DNS message. It rejects if the message is not a query, which then gets no reply. */
async function answer(options: DnsOptions, bytes: Buffer, transport: Transport): Promise<Buffer> {
  const query = dns.decode(bytes);
  const { id, questions = [], flags = 0 } = query;
  if (query.type !== "query" || !questions[0]) throw new Error("not a query");
  const reply = (added: number, answers: Answer[] = []) =>
    dns.encode({
      type: "response",
      id,
      questions,
      answers,
      flags: (flags & dns.RECURSION_DESIRED) | dns.RECURSION_AVAILABLE | added,
    });
  const records = recordsOf(options.view, questions[0].name);
  if (!records) return (await forward(options, bytes, transport)) ?? reply(SERVFAIL);
  if (records.length === 0) return reply(dns.AUTHORITATIVE_ANSWER | NXDOMAIN);
  const answers = await resolveAliases(options, query, records);
  const whole = reply(dns.AUTHORITATIVE_ANSWER, answers);
  if (transport === "tcp" || whole.length <= UDP_BYTES_MAX) return whole;
  // A truncated reply keeps one record, so that a client that cannot ask again over TCP still gets an address.
  return reply(dns.AUTHORITATIVE_ANSWER | dns.TRUNCATED_RESPONSE, answers.slice(0, 1));
}

async function serveConnection(options: DnsOptions, socket: Socket): Promise<void> {
  socket
    .unref()
    .setTimeout(IDLE_TIMEOUT_MS, () => socket.destroy())
    .on("error", () => {});
  for await (const query of messagesOn(socket)) socket.write(framed(await answer(options, query, "tcp")));
  socket.end();
}

/** Serves DNS on free ports, since the host may have a resolver of its own on port 53. */
export async function serveDns(options: DnsOptions): Promise<Record<Transport, number>> {
  const { host, signal } = options;
  const udp = createSocket({ type: "udp4", signal });
  udp.on("message", (query, peer) => {
    answer(options, query, "udp")
      .then((reply) => udp.send(reply, peer.port, peer.address, () => {}))
      .catch(() => {});
  });
  const tcp = createServer({ allowHalfOpen: true }, (socket) =>
    serveConnection(options, socket).catch(() => socket.destroy()),
  );
  await Promise.all([once(udp.bind(0, host), "listening"), once(tcp.listen({ host, port: 0, signal }), "listening")]);
  return { udp: udp.address().port, tcp: (tcp.address() as AddressInfo).port };
}
