// Dynamic resource allocation, whose first beta nests its fields otherwise than the later versions.

import type { Path } from "../../model/schema/decode-error.ts";
import type { MigrationRule, ObjectMigration } from "../object-migration.ts";

const hasFirstForm = ({ apiVersion }: ObjectMigration) => /\/v1(alpha3|beta1)$/.test(apiVersion);

/** All that a request says besides its name moves into `exactly`, unless it lists alternatives. */
export const migrateDeviceRequests =
  (spec: Path): MigrationRule =>
  (migration) => {
    for (const request of hasFirstForm(migration) ? migration.itemsAt([...spec, "devices", "requests"]) : []) {
      const keys = Object.keys(migration.mapAt(request));
      if (keys.includes("firstAvailable") || keys.includes("exactly")) continue;
      for (const key of keys) if (key !== "name") migration.nest(request, key, "exactly", key);
    }
  };

export function migrateResourceSlice(migration: ObjectMigration): void {
  for (const device of hasFirstForm(migration) ? migration.itemsAt(["spec", "devices"]) : []) {
    const basic = [...device, "basic"];
    for (const key of Object.keys(migration.mapAt(basic)))
      migration.set([...device, key], migration.copyOf([...basic, key]), { before: "basic" });
    migration.remove(basic);
  }
}
