import { once } from "node:events";
import { connect, createServer } from "node:net";
import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { createAuthority, issueServerCertificate } from "../pki/certificates.ts";
import { GrpcChannel } from "./grpc.ts";

const unchanged = (bytes) => bytes;

async function startServer(credentials = ServerCredentials.createInsecure()) {
  const server = new Server();
  const echo = ({ request }, reply) =>
    request.length > 0 ? reply(null, request) : reply({ code: status.NOT_FOUND, details: "nothing to echo" });
  const twice = (call) => call.on("data", (request) => [1, 2].map(() => call.write(request)));
  server.register("/Test/Echo", echo, unchanged, unchanged, "unary");
  server.register("/Test/Twice", twice, unchanged, unchanged, "bidi");
  onTestFinished(() => server.forceShutdown());
  return new Promise((resolve) => server.bindAsync("127.0.0.1:0", credentials, (_, port) => resolve(port)));
}

function channelTo(port, options = {}) {
  const channel = new GrpcChannel(`tcp:127.0.0.1:${port}`, options);
  onTestFinished(() => channel.close());
  return channel;
}

test("a call gives the reply, or the server's status by name", async () => {
  const channel = channelTo(await startServer());
  expect(String(await channel.call("/Test/Echo", Buffer.from("a")))).toBe("a");
  await expect(channel.call("/Test/Echo", Buffer.of())).rejects.toMatchObject({
    code: "NOT_FOUND",
    message: "nothing to echo",
  });
});

test("a stream ends with the error of its listener, and other calls go on", async () => {
  const channel = channelTo(await startServer());
  const replies = [];
  const streaming = channel.stream("/Test/Twice", Buffer.from("a"), (reply) => {
    replies.push(String(reply));
    throw new Error("enough");
  });
  await expect(streaming).rejects.toThrow("enough");
  expect(String(await channel.call("/Test/Echo", Buffer.from("b")))).toBe("b");
  expect(replies).toEqual(["a"]);
});

test("with TLS, the certificate must be for the host and from the given CA", async () => {
  const authority = createAuthority();
  const { cert, key } = issueServerCertificate(authority, ["127.0.0.1"]);
  const keyPair = { cert_chain: Buffer.from(cert), private_key: Buffer.from(key) };
  const port = await startServer(ServerCredentials.createSsl(null, [keyPair]));
  const echo = (host, { cert: ca }) => channelTo(port, { tls: { host, ca } }).call("/Test/Echo", Buffer.from("a"));
  expect(String(await echo("127.0.0.1", authority))).toBe("a");
  expect(String(await echo("127.0.0.1", { cert }))).toBe("a");
  await expect(echo("127.0.0.2", authority)).rejects.toThrow("not 127.0.0.2");
  await expect(echo("127.0.0.1", createAuthority())).rejects.toThrow("certificate");
});

test("closing ends a socket whose peer never answers", async () => {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const channel = channelTo(server.address().port, { tls: { host: "127.0.0.1" } });
  const calling = channel.call("/Test/Echo", Buffer.of());
  const [socket] = await once(server, "connection");
  await once(socket, "data");
  channel.close("given up");
  await expect(calling).rejects.toMatchObject({ code: "CANCELLED", message: "given up" });
  await expect.poll(() => socket.closed, { timeout: 10_000 }).toBe(true);
});

test("a channel that is closed while it connects leaves no socket, at whichever step that is", async () => {
  const sockets = new Set();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    socket.resume();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  for (let steps = 0; steps < 30; steps++) {
    const channel = new GrpcChannel(`tcp:127.0.0.1:${server.address().port}`);
    const failing = channel.call("/test/Call", Buffer.of()).catch(() => {});
    await new Promise(process.nextTick);
    for (let step = 0; step < steps; step++) await undefined;
    channel.close();
    await failing;
  }
  // Connections are accepted in order, so once this one is, all earlier ones have been.
  const last = connect(server.address().port, "127.0.0.1");
  await once(last.resume().end(), "close");
  await expect.poll(() => sockets.size, { timeout: 10_000 }).toBe(0);
});
