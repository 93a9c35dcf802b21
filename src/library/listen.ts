import { setTimeout } from "node:timers/promises";
import { issueServerCertificate } from "../pki/certificates.ts";
import { kubeconfigOf } from "../pki/identity.ts";
import { createHandler } from "../server/handler.ts";
import { listen } from "../server/listener.ts";
import type { Engine } from "./engine.ts";

const HOST = "127.0.0.1";

export interface Port {
  readonly number: number;
  readonly kubeconfig: string;
  close(): Promise<void>;
}

export async function openPort({ parts, identity, reportError }: Engine, port = 0): Promise<Port> {
  const { authority } = identity;
  const serverKeys = issueServerCertificate(authority, [HOST, "localhost"]);
  const listener = await listen({ host: HOST, port, serverKeys, authority: authority.cert, reportError });
  listener.serve(createHandler(parts, reportError));
  return {
    number: listener.port,
    kubeconfig: kubeconfigOf(identity, `https://${HOST}:${listener.port}`),
    // The handles go at the end of the event loop's turn, and a test runner that looks sooner would report a leak.
    close: () => listener.close().then(() => setTimeout()),
  };
}
