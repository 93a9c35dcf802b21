// The recording holds what the reference answered when each PEM text was sent as `spec.request` in a dry-run create,
// or as `status.certificate` in a dry-run patch.
import { expect, test } from "vitest";
import { startCluster } from "../../../../test/support/cluster.ts";
import { certificateSigningRequests } from "../../../model/generated/resources.ts";
import { readSigningRequest, signingRequestProblem } from "../../../pki/x509.ts";
import recorded from "./signing-request.recorded.json" with { type: "json" };

const base64 = (text) => Buffer.from(text).toString("base64");
const requestNamed = (name) => recorded.find((each) => each.field === "request" && each.name === name).pem;
const objectOf = (name, pem) => ({
  metadata: { name },
  spec: { request: base64(pem), signerName: "example.com/a", usages: ["client auth"] },
});

test("requests and certificates are accepted or refused as the reference does", async () => {
  const { client } = await startCluster({ nodes: 0 });
  await client.create(certificateSigningRequests, objectOf("stored", requestNamed("P-256")));
  const create = (pem) => client.create(certificateSigningRequests, objectOf("a", pem), { dryRun: true });
  const issue = (pem) =>
    client.patch(
      certificateSigningRequests,
      { name: "stored" },
      { type: "merge", body: { status: { certificate: base64(pem) } } },
      { subresource: "status", dryRun: true },
    );
  for (const { field, name, pem, code, causes } of recorded) {
    const answer = await (field === "request" ? create(pem) : issue(pem)).then(
      () => "accepted",
      (error) => ({ code: error.code, causes: error.details?.causes?.map((cause) => cause.field) }),
    );
    expect.soft(answer, `${field}: ${name}`).toEqual(code < 400 ? "accepted" : { code, causes });
  }
});

test.for([
  ["RSA 2048", "alice", ["team"], "rsa"],
  ["Ed25519", "alice", ["team"], "ed25519"],
  ["two common names", "last", ["a", "é"], "ec"],
  ["a BMPString name", "aé", [], "ec"],
  ["an empty subject", undefined, [], "ec"],
])("the subject and key are read from %s", ([name, commonName, organizations, asymmetricKeyType]) => {
  expect(readSigningRequest(base64(requestNamed(name)))).toMatchObject({
    commonName,
    organizations,
    publicKey: { asymmetricKeyType },
  });
});

test.for([" a: b\n", "\n", "-----BEGIN CERTIFICATE REQUEST-----\n"])(
  "2 MB of %j in an open block is refused",
  (line) => {
    const text = `-----BEGIN CERTIFICATE REQUEST-----\n${line.repeat(2e6 / line.length)}`;
    expect(signingRequestProblem(base64(text))).toBe("PEM block type must be CERTIFICATE REQUEST");
  },
);
