// A kubeconfig's `exec` entry: a program that prints a token or a client certificate, as cloud providers' tools do.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf, UserError } from "../model/meta/errors.ts";
import type { JsonObject } from "../model/values/json.ts";
import type { Credential, CredentialSource } from "./http-transport.ts";

export interface ExecConfig {
  readonly apiVersion?: string;
  readonly command?: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly interactiveMode?: "Never" | "IfAvailable" | "Always";
  readonly provideClusterInfo?: boolean;
}

interface ExecCredential {
  readonly apiVersion?: string;
  readonly status?: Partial<
    Record<"token" | "clientCertificateData" | "clientKeyData" | "expirationTimestamp", string>
  >;
}

const versions = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];

async function outputOf(exec: ExecConfig, folder: string, cluster: JsonObject): Promise<string> {
  const { apiVersion, command = "", interactiveMode, provideClusterInfo } = exec;
  const interactive = interactiveMode !== "Never" && process.stdin.isTTY === true;
  if (interactiveMode === "Always" && !interactive) throw new Error("it needs a terminal");
  const spec = { interactive, cluster: provideClusterInfo ? cluster : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }),
  };
  // A bare command name is looked up on the PATH. A path is relative to the kubeconfig's folder.
  const program = /[/\\]/.test(command) ? resolve(folder, command) : command;
  const child = spawn(program, exec.args ?? [], {
    env,
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const [output, [status, signal]] = await Promise.all([text(child.stdout), once(child, "close")]);
  if (status !== 0) throw new Error(`it ended with ${signal ?? `status ${status}`}`);
  return output;
}

/** Parses a plugin's output. The error messages never quote it, because it holds the credential. */
function credentialIn(output: string, expectedVersion: string | undefined): Credential & { expiresAtMs: number } {
  let answer: ExecCredential | null;
  try {
    answer = JSON.parse(output);
  } catch {
    throw new Error("it printed no JSON");
  }
  if (answer?.apiVersion !== expectedVersion) throw new Error(`it printed no ExecCredential of ${expectedVersion}`);
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = answer?.status ?? {};
  if (!token && !(cert && key)) throw new Error("it gave neither a token nor a certificate with its key");
  const expiresAtMs = expirationTimestamp ? Date.parse(expirationTimestamp) : Number.POSITIVE_INFINITY;
  return { token, certificate: cert && key ? { cert, key } : undefined, expiresAtMs };
}

/** Runs the program when a credential is first needed, and again once that has expired or been refused. */
export function credentialPlugin(exec: ExecConfig, folder: string, cluster: JsonObject): CredentialSource {
  if (!exec.command) throw new Error("its credential plugin names no command");
  if (!versions.includes(exec.apiVersion ?? ""))
    throw new Error(`its credential plugin's apiVersion must be ${versions.join(" or ")}`);
  let latest: Promise<Credential> | undefined;
  let expiresAtMs = Number.POSITIVE_INFINITY;

  async function run(): Promise<Credential> {
    expiresAtMs = Number.POSITIVE_INFINITY;
    try {
      const credential = credentialIn(await outputOf(exec, folder, cluster), exec.apiVersion);
      expiresAtMs = credential.expiresAtMs;
      return credential;
    } catch (cause) {
      latest = undefined;
      const isMissing = (cause as NodeJS.ErrnoException).code === "ENOENT";
      const problem = isMissing ? `it is not installed. ${exec.installHint ?? ""}`.trim() : messageOf(cause);
      throw new UserError(`the credential plugin ${exec.command} failed: ${problem}`, { cause });
    }
  }

  return {
    get(nowMs) {
      if (!latest || nowMs >= expiresAtMs) latest = run();
      return latest;
    },
    forget() {
      latest = undefined;
    },
  };
}
