import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { StatusError } from "../../src/model/meta/errors.ts";
import { defineResource } from "../../src/model/meta/resource.ts";
import { createAuthority, issueServerCertificate } from "../../src/pki/certificates.ts";

export const NAMESPACE = "a-recorded";
export const GROUP = `${NAMESPACE}.example.com`;

export const named = (name) => ({ name, namespace: NAMESPACE });
export const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });
export const array = (items, rest = {}) => ({ type: "array", items, ...rest });
export const string = { type: "string" };
export const integer = { type: "integer" };
export const open = { "x-kubernetes-preserve-unknown-fields": true };
export const rules = (...list) => ({
  "x-kubernetes-validations": list.map((rule) => (typeof rule === "string" ? { rule } : rule)),
});
export const keyedBy = (...keys) => ({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys });

export function version(name, openAPIV3Schema, rest = {}) {
  return { name, served: true, storage: name === "v1", schema: { openAPIV3Schema }, ...rest };
}

export function definition(kind, versions, rest = {}) {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${rest.group ?? GROUP}` },
    spec: { group: GROUP, scope: "Namespaced", versions, ...rest, names: { kind, plural, ...rest.names } },
  };
}

export function resourceOf(kind, version = "v1") {
  const singular = kind.toLowerCase();
  return defineResource({ group: GROUP, version, kind, singular, plural: `${singular}s`, namespaced: true });
}

export function instance({ apiVersion, kind }, name, rest = {}) {
  return { apiVersion, kind, ...rest, metadata: { name, namespace: NAMESPACE, ...rest.metadata } };
}

/** Of a refusal, what programs match on: the fields and kinds of its faults, and any text marked as the user's. */
export function faultsOf(error) {
  if (!(error instanceof StatusError)) throw error;
  const causes = error.code === 422 ? error.details.causes : undefined;
  return (
    causes?.map(({ field, reason, message }) => [field, reason, ...(message.match(/«.*»/) ?? [])].join(" ")) ??
    error.code
  );
}

export function wordsOf(error) {
  if (!(error instanceof StatusError)) throw error;
  return [error.code, error.reason, error.message];
}

export const authority = createAuthority();

/** A server on loopback that answers each JSON request with what `answer` gives: JSON, a status code or a writer. */
export async function startServer(answer, hosts = ["127.0.0.1"], options = {}) {
  const server = createServer(
    { ...issueServerCertificate(authority, hosts), ...options },
    async (request, response) => {
      const body = request.method === "GET" ? undefined : await json(request);
      const reply = await answer(request.url.replace(/\?.*/, ""), body, request);
      if (typeof reply === "function") return reply(response);
      response.writeHead(typeof reply === "number" ? reply : 200, { "content-type": "application/json" });
      response.end(typeof reply === "number" ? "" : JSON.stringify(reply));
    },
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address();
  const caBundle = Buffer.from(authority.cert).toString("base64");
  return { port, caBundle, at: (path) => ({ url: `https://127.0.0.1:${port}${path}`, caBundle }) };
}

export function reviewed({ kind, apiVersion, request }, response) {
  return { kind, apiVersion, response: { uid: request.uid, ...response } };
}
