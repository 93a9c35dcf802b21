import { expect, test } from "vitest";
import { etcdOptionsOf } from "./store-flags.ts";

const optionsOf = (list, flags = {}) => etcdOptionsOf({ store: "etcd", etcdEndpoints: list.split(","), ...flags });

test.for([
  "192.0.2.1:2379",
  "http://etcd.example:2379",
  "127.0.0.1:2379,192.0.2.1:2379",
  "https://192.0.2.1:2379,http://192.0.2.2:2379",
  "127.0.0.1.example:2379",
  "localhost.example:2379",
  "[2001:db8::1]:2379",
])("plaintext to %s needs --etcd-plaintext", async (list) => {
  await expect(optionsOf(list)).rejects.toThrow(/in clear.*--etcd-plaintext/);
  expect((await optionsOf(list, { etcdPlaintext: true })).endpoints).toHaveLength(list.split(",").length);
});

test.for(["127.0.0.1:2379", "http://127.8.0.1:2379", "LOCALHOST:2379", "[::1]:2379", "https://192.0.2.1:2379"])(
  "%s needs no flag",
  async (endpoint) => expect((await optionsOf(endpoint)).endpoints).toEqual([expect.stringContaining(endpoint)]),
);
