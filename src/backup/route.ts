import type { User } from "../api/request.ts";
import { MASTERS } from "../model/kinds/accounts.ts";
import { forbidden } from "../model/meta/errors.ts";
import { IDENTITY_RESOURCE } from "../persistence/stored-identity.ts";
import type { Identity } from "../pki/identity.ts";
import type { HttpResponse } from "../server/http.ts";
import type { Store } from "../store/store.ts";
import { linesOf } from "./format.ts";

/** No role can grant this: a backup holds the CA's key, and roles that may get every path are common. */
export async function serveBackup(user: User, store: Store, identity: Identity, port: number): Promise<HttpResponse> {
  if (!user.groups.includes(MASTERS)) {
    throw forbidden({ group: "", plural: "" }, "", `only the group ${MASTERS} may take a backup`);
  }
  const { revision, objects: all } = await store.snapshot();
  const objects = new Map([...all].filter(([resource]) => resource !== IDENTITY_RESOURCE));
  const body = linesOf({ revision, objects, identity, port });
  return { status: 200, headers: { "content-type": "application/jsonl" }, body };
}
