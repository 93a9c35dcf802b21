import { nodes, pods, secrets, serviceAccounts } from "../../../model/generated/resources.ts";
import type { BoundObjectReference, Pod, ServiceAccount, TokenRequest } from "../../../model/generated/types.ts";
import { badRequest, conflict, invalid, notFound } from "../../../model/meta/errors.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import { formatTime } from "../../../model/values/time.ts";
import type { TokenBinding } from "../../auth/tokens.ts";
import type { Operation } from "../../kind.ts";
import type { Storage } from "../../storage.ts";
import { Report } from "../../validation/report.ts";

const responseKind = { group: "authentication.k8s.io", version: "v1", kind: "TokenRequest" };
const bindable: readonly Resource[] = [pods, secrets, nodes];

function bindingFor(storage: Storage, account: ServiceAccount, reference: BoundObjectReference): TokenBinding {
  const { apiVersion = "", kind = "", name = "" } = reference;
  const resource = bindable.find((each) => each.kind === kind && ["", "v1"].includes(apiVersion));
  if (!resource) throw badRequest(`cannot bind token to object of type /${apiVersion}, Kind=${kind}`);
  const object = storage.get(resource, {
    namespace: resource.namespaced ? account.metadata.namespace : undefined,
    name,
  });
  if (!object) throw notFound(resource, name);
  const { uid } = object.metadata;
  if (reference.uid && reference.uid !== uid) {
    const why = `the UID in the bound object reference (${reference.uid}) does not match the UID in record`;
    throw conflict({ group: "", plural: kind }, name, `${why}. The object might have been deleted and then recreated`);
  }
  if (resource !== pods) return { [resource.singular]: { name, uid } };
  const { serviceAccountName, nodeName } = (object as Pod).spec;
  if (serviceAccountName !== account.metadata.name) {
    const who = `serviceaccount "${account.metadata.name}"`;
    throw badRequest(`cannot bind token for ${who} to pod running with different serviceaccount name.`);
  }
  const node = nodeName ? { name: nodeName, uid: storage.get(nodes, { name: nodeName })?.metadata.uid } : undefined;
  return { node, pod: { name, uid } };
}

/** The subresource `serviceaccounts/token`. */
export const tokenRequest: Operation = {
  type: "operation",
  verbs: ["create"],
  responseKind,
  bodySchema: "TokenRequest",
  async handle(body, { request: { namespace, name = "" }, storage, tokens, clock, release }) {
    const asked = body as TokenRequest;
    const account = storage.get(serviceAccounts, { namespace, name });
    if (!account) throw notFound(serviceAccounts, name);
    const audiences = asked.spec.audiences ?? tokens.audiences;
    const seconds = asked.spec.expirationSeconds ?? 3600;
    const report = new Report();
    if (asked.metadata.name && asked.metadata.name !== name) {
      report.at("metadata.name").invalid(asked.metadata.name, "must match the service account name if specified");
      throw invalid(responseKind, name, report.causes);
    }
    const uid = release.isOn("TokenRequestServiceAccountUIDValidation") ? account.metadata.uid : undefined;
    if (uid && asked.metadata.uid && asked.metadata.uid !== uid) {
      const why = `the UID in the token request (${asked.metadata.uid}) does not match the UID of the service account (${uid})`;
      throw conflict({ group: responseKind.group, plural: responseKind.kind }, name, why);
    }
    if (seconds < 600)
      report.at("spec.expirationSeconds").invalid(seconds, "may not specify a duration less than 10 minutes");
    if (seconds > 2 ** 32) report.at("spec.expirationSeconds").invalid(seconds, "may not be more than 2^32 seconds");
    if (report.causes.length > 0) throw invalid(responseKind, "", report.causes);

    const { boundObjectRef } = asked.spec;
    const binding = boundObjectRef ? bindingFor(storage, account, boundObjectRef) : {};
    const { token, expiresAtMs = 0 } = tokens.issue(account, binding, audiences, Number(seconds));
    const metadata = { name, namespace, uid: uid ?? asked.metadata.uid, creationTimestamp: formatTime(clock.now()) };
    const spec = { audiences, expirationSeconds: seconds, boundObjectRef };
    return {
      code: 201,
      body: { ...asked, metadata, spec, status: { token, expirationTimestamp: formatTime(expiresAtMs) } },
    };
  },
};
