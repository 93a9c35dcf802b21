import { once } from "node:events";
import { connect } from "node:http2";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  certify,
  clientExtensions,
  createAuthority,
  issueServerCertificate,
  newKeys,
  pemOf,
} from "../pki/certificates.ts";
import { objectId, octets, sequence } from "../pki/der.ts";
import { listen } from "./listener.ts";

const HOUR_MS = 3_600_000;
const authority = createAuthority();

/** Connects with a certificate, and gives a function that says whom the server takes the client for after some hours. */
async function connectWith(fromHours, toHours, { signer = authority, extensions = clientExtensions() } = {}) {
  const listener = await listen({
    host: "127.0.0.1",
    port: 0,
    serverKeys: issueServerCertificate(authority, ["127.0.0.1"]),
    clientCAs: authority.cert,
    reportError: console.error,
  });
  listener.serve(async ({ certificate }) => ({
    status: 200,
    headers: {},
    body: certificate.commonName ?? certificate,
  }));
  const startMs = Date.now();
  const { publicKey, privateKey } = newKeys();
  const validity = { fromMs: startMs + fromHours * HOUR_MS, toMs: startMs + toHours * HOUR_MS };
  const cert = certify(signer.key, { commonName: "visitor" }, publicKey, validity, extensions);
  const session = connect(`https://127.0.0.1:${listener.port}`, { ca: authority.cert, cert, key: pemOf(privateKey) });
  onTestFinished(async () => {
    vi.useRealTimers();
    session.destroy();
    await listener.close();
  });
  await once(session, "remoteSettings");
  return async (hours) => {
    vi.setSystemTime(startMs + hours * HOUR_MS);
    return (await session.request({ ":path": "/" }).toArray()).join("");
  };
}

test("a certificate that expires stops working on an open connection", async () => {
  const after = await connectWith(-1, 1);
  expect([await after(0), await after(2)]).toEqual(["visitor", "invalid"]);
});

test("a certificate that was early in the handshake works from its first moment", async () => {
  const after = await connectWith(1, 3);
  expect([await after(0), await after(1), await after(4)]).toEqual(["invalid", "visitor", "invalid"]);
});

const forServers = sequence(objectId("2.5.29.37"), octets(sequence(objectId("1.3.6.1.5.5.7.3.1"))));

test.for([
  ["of another authority with the same name", { signer: createAuthority() }],
  ["for servers only", { extensions: [forServers] }],
])("an early certificate %s never works", async ([, options]) => {
  const after = await connectWith(1, 3, options);
  expect(await after(2)).toBe("invalid");
});
