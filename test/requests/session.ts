// Sends requests in a namespace of their own, and notes what is the same from run to run in each answer.
import { request } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";

function connectionOf({ clusters: [{ cluster }], users: [{ user }] }) {
  const decoded = (text) => text && atob(text);
  const ca = decoded(cluster["certificate-authority-data"]);
  const tls = { cert: decoded(user["client-certificate-data"]), key: decoded(user["client-key-data"]) };
  return { server: cluster.server, token: user.token, tls, trust: { ca, rejectUnauthorized: Boolean(ca) } };
}

const varying = new Set(["resourceVersion", "continue", "token"]);

/** Keeps the field and kind of a validation fault, since its explanation is Wherry's own. */
function steady(key, value) {
  if (varying.has(key) && value) return "*";
  if (key === "columnDefinitions") return value?.map(({ description: _, ...column }) => column) ?? value;
  if (key === "cells") return value.map((cell) => (/^\d+s$/.test(cell) ? "AGE" : cell));
  if (key === "managedFields")
    return value?.toSorted((a, b) => `${a.manager}${a.subresource}`.localeCompare(`${b.manager}${b.subresource}`));
  if (value?.reason !== "Invalid" || !value.details?.causes) return value;
  const causes = [...new Set(value.details.causes.map(({ field, reason }) => `${field} ${reason}`))].sort();
  return { ...value, message: undefined, details: { ...value.details, causes } };
}

function bodyOf(text, type, path) {
  if (type.includes("protobuf")) return /k8s\0\n.\n.([\w./]+).{2}(\w+)/s.exec(text)?.slice(1);
  if (!text || !/json|yaml/.test(type)) return text;
  if (type.includes("yaml")) return parse(text);
  return path.includes("watch=1") && text.startsWith('{"type"')
    ? text
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
    : JSON.parse(text);
}

/** `settleMs` is for upstream's admission plugins and authorizer, whose caches lag behind a write. */
export async function askAll(kubeconfig, topic, settleMs = 500, { hasControllers = true, minor = undefined } = {}) {
  const { server, token, tls, trust } = connectionOf(parse(kubeconfig));
  const namespace = `a-${Math.random().toString(36).slice(2, 10)}`;
  const answers = {};
  const masked = (text) =>
    text
      .replaceAll(namespace, "NS")
      .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "UID")
      .replace(/20(?!20)\d\d-\d\d-\d\dT[\d:.]+Z/g, "TIME")
      .replace(/\b(gen|kube-api-access)-\w{5}\b/g, "$1-*")
      .replace(/Key: \S+/g, "Key: *,")
      .replace(/(larger than max \(\d+)\d\d /g, "$1** ")
      .replace(/in record \(\d+\)/g, "in record (*)");

  async function exchange(method, path, body, extra = {}) {
    const content = Buffer.from(typeof body === "object" ? JSON.stringify(body) : (body ?? ""));
    const headers = {
      "user-agent": "asker",
      "content-type": "application/json",
      "content-length": content.length,
      ...(token && { authorization: `Bearer ${token}` }),
      ...extra,
    };
    const options = { method, headers, ...trust, ...(!extra.authorization && tls) };
    const response = await new Promise((resolve, reject) =>
      request(server + path, options, resolve)
        .on("error", reject)
        .end(content),
    );
    const type = response.headers["content-type"] ?? "";
    const warnings = response.headersDistinct.warning?.filter((each) => !each.includes('"hint: '));
    const text = Buffer.concat(await response.toArray()).toString();
    return {
      code: response.statusCode,
      type,
      warnings: warnings?.length ? warnings : undefined,
      body: bodyOf(text, type, path),
    };
  }
  const send = async (...parts) => {
    const { code, body } = await exchange(...parts);
    if (code >= 300) throw new Error(`${parts[0]} ${parts[1]}: ${body.message}`);
    return body;
  };
  const whole = (body) => body;
  /** `project` and `projectRefusal` choose the part of a body that is noted. */
  async function ask(title, method, path, body, headers, project = whole, projectRefusal = whole) {
    const answer = await exchange(method, path, body, headers);
    const noted = { ...answer, body: (answer.code < 300 ? project : projectRefusal)(answer.body) };
    answers[masked(title)] = JSON.parse(masked(JSON.stringify(noted, steady)));
    return answer.body;
  }

  async function until(path, holds) {
    while (!holds((await exchange("GET", path)).body)) await sleep(20);
  }

  const core = `/api/v1/namespaces/${namespace}`;
  const group = (name) => `/apis/${name}/v1/namespaces/${namespace}`;
  const installed = [core];
  /** Creates an object outside the namespace, which goes with it. */
  const install = async (path, object) => installed.push(`${path}/${(await send("POST", path, object)).metadata.name}`);
  await send("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  try {
    if (hasControllers) {
      await until(`${core}/serviceaccounts/default`, ({ metadata }) => metadata.uid);
      await until(`${core}/configmaps/kube-root-ca.crt`, ({ data }) => data);
    }
    for (const part of topic)
      await part({ ask, send, install, until, settle: () => sleep(settleMs), namespace, core, group, minor });
  } finally {
    for (const path of installed) await exchange("DELETE", path);
  }
  return answers;
}
