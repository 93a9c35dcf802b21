import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { configMaps } from "../model/generated/resources.ts";
import { StatusError } from "../model/meta/errors.ts";
import { Release } from "../model/release/release.ts";
import { VirtualClock } from "../time/virtual-clock.ts";
import { Informer } from "./informer.ts";

const listOf = (name, resourceVersion) => ({
  metadata: { resourceVersion },
  items: [{ metadata: { name, uid: name, resourceVersion } }],
});

test.for([
  [504, "Timeout"],
  [503, "ServiceUnavailable"],
])("after a %i, an informer finds a server that was restored to an earlier revision", async ([code, reason]) => {
  const lists = [listOf("later", "90"), listOf("restored", "40")];
  const watchedFrom = [];
  const client = {
    list: async () => lists.shift(),
    async watch(_, { resourceVersion, signal }) {
      if (watchedFrom.push(resourceVersion) === 1) throw new StatusError(code, reason, "failed");
      await once(signal, "abort");
    },
  };
  const clock = new VirtualClock(0);
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const informer = new Informer(client, configMaps, {
    clock,
    release: new Release(),
    signal: stopping.signal,
    reportError() {},
  });
  await clock.advance(1_000);
  expect([watchedFrom, informer.objects.all().map(({ metadata }) => metadata.name)]).toEqual([
    ["90", "40"],
    ["restored"],
  ]);
});
