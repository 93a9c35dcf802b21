import { kubeconfigOf } from "../cluster/identity.ts";
import { createHandler } from "../server/handler.ts";
import { listen } from "../server/listener.ts";
import { issueServerCertificate } from "../server/tls/certificates.ts";
import type { Engine } from "./engine.ts";

const HOST = "127.0.0.1";

export interface Port {
  readonly kubeconfig: string;
  close(): Promise<void>;
}

export async function openPort({ parts, identity, reportError }: Engine, port = 0): Promise<Port> {
  const { authority } = identity;
  const serverKeys = issueServerCertificate(authority, [HOST, "localhost"]);
  const listener = await listen({ host: HOST, port, serverKeys, authority: authority.cert, reportError });
  listener.serve(createHandler(parts, reportError));
  return { kubeconfig: kubeconfigOf(identity, `https://${HOST}:${listener.port}`), close: listener.close };
}
