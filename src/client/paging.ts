import type { Client } from "../model/interfaces/client.ts";
import { StatusError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";

const PAGE_SIZE = 500;

/** Lists all objects a page at a time, and passes each through `convert` as its page comes. */
export async function listInPages<T>(
  client: Pick<Client, "list">,
  resource: Resource,
  namespace: string | undefined,
  convert: (object: KubeObject) => T,
): Promise<T[]> {
  const objects: T[] = [];
  let next: string | undefined;
  try {
    do {
      const { metadata, items } = await client.list(resource, { namespace, limit: PAGE_SIZE, continue: next });
      for (const item of items) objects.push(convert(item));
      next = metadata.continue;
    } while (next);
    return objects;
  } catch (error) {
    if (!next || !(error instanceof StatusError) || error.code !== 410) throw error;
    // The first page's revision has been compacted. That could happen again, but not to a list in one piece.
    return (await client.list(resource, { namespace })).items.map(convert);
  }
}
