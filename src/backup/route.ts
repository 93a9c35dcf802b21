import { IDENTITY_RESOURCE } from "../persistence/stored-identity.ts";
import type { ClusterKeys } from "../pki/cluster-keys.ts";
import type { HttpResponse } from "../server/http.ts";
import type { Store } from "../store/store.ts";
import { linesOf } from "./format.ts";

export async function serveBackup(store: Store, identity: ClusterKeys, port: number): Promise<HttpResponse> {
  const { revision, objects: all } = await store.snapshot();
  const objects = new Map([...all].filter(([resource]) => resource !== IDENTITY_RESOURCE));
  const body = linesOf({ revision, objects, identity, port });
  return { status: 200, headers: { "content-type": "application/jsonl" }, body };
}
