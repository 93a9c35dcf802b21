// Starts Wherry and the reference behind one interface.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { tableOf } from "../../../src/api/table.ts";
import { createCluster } from "../../../src/cluster/cluster.ts";
import { StatusError } from "../../../src/model/meta/errors.ts";
import { basePathOf, type Resource } from "../../../src/model/meta/resource.ts";
import { settingsOf } from "../../../src/model/settings/settings.ts";
import { createIdentity } from "../../../src/pki/identity.ts";
import { freePorts, referenceFlags, referenceScript, testedRelease } from "../../support/reference.ts";
import { HUNG_UP } from "./answers.ts";

export interface Call {
  verb: "create" | "update" | "delete";
  resource: Resource;
  namespace?: string;
  name?: string;
  subresource?: string;
  body?: unknown;
  dryRun?: boolean;
}

const hasTable = ({ verb, resource, subresource }: Call) =>
  verb !== "delete" && (!subresource || (subresource === "status" && resource.group !== "resource.k8s.io"));

/**
 * A server under test. Where the endpoint allows it, a successful write answers with a Table whose one row holds the
 * object.
 */
export interface Server {
  send(call: Call): Promise<{ code: number; body; warnings: string[] }>;
  stop(): Promise<void>;
}

export async function startWherry(): Promise<Server> {
  const { api, stop } = await createCluster({
    identity: createIdentity(),
    settings: settingsOf({ releaseChoice: testedRelease, nodes: 0, addons: false, controllers: ["none"] }),
    reportError: console.error,
  });
  const user = { username: "admin", uid: "admin", groups: ["system:masters", "system:authenticated"] };
  return {
    stop,
    async send({ resource, ...call }) {
      const { group, version, plural } = resource;
      const warnings: string[] = [];
      const onWarning = (warning) => warnings.push(warning);
      const body = structuredClone(call.body);
      try {
        const reply = await api.handle({
          ...call,
          body,
          user,
          group,
          version,
          plural,
          fieldManager: "test",
          onWarning,
        });
        const options = { apiVersion: "meta.k8s.io/v1", includeObject: "Object", nowMs: Date.now() };
        const table = !hasTable({ ...call, resource })
          ? reply.body
          : tableOf(api.registry.find(resource), [reply.body], {}, options);
        return { code: reply.code, body: JSON.parse(JSON.stringify(table)), warnings };
      } catch (error) {
        if (!(error instanceof StatusError)) throw error;
        return { code: error.code, body: error.status, warnings };
      }
    },
  };
}

const methods = { create: "POST", update: "PUT", delete: "DELETE" };

export async function startReference(): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), "differential-"));
  const port = await freePorts();
  const agent = new Agent({ keepAlive: true, maxSockets: 4, rejectUnauthorized: false });
  const stop = async () => {
    agent.destroy();
    execFileSync(referenceScript, ["down", join(folder, "cluster")]);
    rmSync(folder, { recursive: true });
  };
  try {
    execFileSync(referenceScript, [
      "up",
      join(folder, "cluster"),
      ...referenceFlags,
      "--api-only",
      "--port",
      `${port}`,
    ]);
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    stop,
    async send({ verb, resource, namespace, name, subresource, body, dryRun }) {
      const steps = [basePathOf(resource), namespace && `namespaces/${namespace}`, resource.plural, name, subresource];
      const query = verb === "delete" ? "" : `?includeObject=Object&fieldManager=test${dryRun ? "&dryRun=All" : ""}`;
      const headers = {
        authorization: "Bearer reference-admin",
        "content-type": "application/json",
        accept: !hasTable({ verb, resource, subresource })
          ? "application/json"
          : "application/json;as=Table;v=v1;g=meta.k8s.io",
      };
      const path = steps.filter(Boolean).join("/") + query;
      const response = await new Promise((resolve, reject) => {
        request({ host: "127.0.0.1", port, path, method: methods[verb], headers, agent }, resolve)
          .on("error", (error) => (error.code === "ECONNRESET" ? resolve(undefined) : reject(error)))
          .end(JSON.stringify(body));
      });
      if (!response) return { code: HUNG_UP, body: {}, warnings: [] };
      const warnings = (response.headersDistinct.warning ?? []).map((header) =>
        Buffer.from(header, "latin1").toString().slice('299 - "'.length, -1).replace(/\\(.)/g, "$1"),
      );
      return { code: response.statusCode, body: JSON.parse(await text(response)), warnings };
    },
  };
}
