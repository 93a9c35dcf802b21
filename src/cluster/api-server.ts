import type { ApiOptions } from "../api/api.ts";
import { Api } from "../api/api.ts";
import { Tokens } from "../api/auth/tokens.ts";
import { metricsKinds } from "../api/kinds/metrics/metrics.ts";
import { firstSnapshot } from "../bootstrap/default-objects.ts";
import { finishUpgrade, settleRelease } from "../bootstrap/stored-release.ts";
import { Release } from "../model/release/release.ts";
import { isSelected } from "../model/settings/controller-selection.ts";
import type { Identity } from "../pki/identity.ts";
import { Cache } from "../store/cache.ts";
import type { Store } from "../store/store.ts";

export interface ApiServerOptions extends Omit<ApiOptions, "storage" | "tokens" | "release"> {
  readonly identity: Identity;
  readonly store: Store;
  /** Refuses a store that does not suit the settings, before an upgrade that cannot be undone. */
  checkStored?(storage: Cache): void;
}

/** Opens the cache over the store, and the API over the cache, with the kinds that the settings ask for. */
export async function createApiServer(options: ApiServerOptions): Promise<{ api: Api; storage: Cache }> {
  const { settings, identity, store, clock, random, records } = options;
  // A clock that is being wound must not run ahead of a write on its way to the disk.
  store.onCommit?.((done) => void clock.hold(done));
  const aggregatesRoles = isSelected("clusterrole-aggregation", settings.controllers);
  if (store.isNew)
    await store.load(firstSnapshot(new Release(settings.releaseChoice), clock.now(), random, aggregatesRoles));
  const storage = await Cache.open(store, ({ resource, object, deleted }, previous, author) =>
    records.publish({ type: "write", atMs: clock.now(), resource, object, previous, deleted, author }),
  );
  options.checkStored?.(storage);
  const release = await settleRelease(storage, settings.releaseChoice);
  const api = new Api({ ...options, release, storage, tokens: new Tokens(settings, identity, Date.now) });
  await finishUpgrade(storage, async () =>
    (await import("../bootstrap/upgrade.ts")).upgradeObjects(storage, api.registry.all()),
  );
  const optionalKinds = [
    ...(settings.addons ? metricsKinds.map((source) => source.in(release)) : []),
    ...(release.legacyVersions.length > 0
      ? (await import("../api/legacy/kinds.ts")).legacyKindsOf(api.registry.all())
      : []),
  ];
  for (const kind of optionalKinds) api.registry.add(kind);
  return { api, storage };
}
