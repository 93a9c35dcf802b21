import { expect, test } from "vitest";
import { secrets, services } from "../../model/generated/resources.ts";
import { SandboxState } from "../sandbox/state.ts";
import { callsOf } from "./calls.ts";

const metadata = { name: "db", namespace: "shop" };
const objects = new Map([
  [services.id, [{ metadata }]],
  [secrets.id, [{ metadata, data: { DSN: btoa("postgres://user:word@db/shop") } }]],
]);
const state = new SandboxState({ objects, revision: 1 }, 0);
const variable = (name, value) => ({ env: [{ name, value }] });

test.for([
  [variable("DB_HOST", "db"), true],
  [variable("DB_HOST_PRIMARY", "db"), true],
  [variable("A", "db.shop"), true],
  [variable("A", "db.shop.svc.cluster.local.:5432"), true],
  [variable("A", "other:1,db-0.db:5432"), true],
  [variable("CONFIG", 'store:\n  host: "db"\n'), true],
  [{ args: ["--server", "db"] }, true],
  [{ envFrom: [{ secretRef: { name: "db" } }] }, true],
  [variable("DB_NAME", "db"), false],
  [variable("SERVICE_NAME", "db"), false],
  [variable("DB_HOST", "db.example.com"), false],
  [variable("DB_HOST", "db.other"), false],
  [{ args: ["migrate", "db"] }, false],
])("%j names the Service: %s", ([container, isNamed]) => {
  expect(callsOf({ containers: [container] }, "shop", state).length > 0).toBe(isNamed);
});
