// Components share the stored objects, so changing one in place corrupts the cluster. In tests it throws instead.
import { LocalStore } from "../../src/store/local-store.ts";

function deepFreeze(value) {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  for (const child of Object.values(Object.freeze(value))) deepFreeze(child);
  return value;
}

const isPatched = Symbol.for("wherry.freezesStoredObjects");

// Test files share their modules, and this one runs before each of them.
if (!LocalStore.prototype[isPatched]) {
  const { write, load } = LocalStore.prototype;
  Object.assign(LocalStore.prototype, {
    [isPatched]: true,
    async write(entry, ...rest) {
      return deepFreeze(await write.call(this, entry, ...rest));
    },
    load(snapshot) {
      for (const objects of snapshot.objects.values()) objects.forEach(deepFreeze);
      return load.call(this, snapshot);
    },
  });
}
