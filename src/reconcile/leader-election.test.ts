import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "../../test/support/cluster.ts";
import { leases, namespaces } from "../model/generated/resources.ts";
import { LeaderElection } from "./leader-election.ts";

const lease = { namespace: "default", name: "lead" };

async function startCandidate(cluster, identity, skewMs = 0) {
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const candidate = { terms: [], isCutOff: false, skewMs, stop: () => stopping.abort() };
  const get = (...parts) => (candidate.isCutOff ? new Promise(() => {}) : cluster.client.get(...parts));
  const clock = {
    now: () => cluster.clock.now() + candidate.skewMs,
    at: (atMs, callback) => cluster.clock.at(atMs - candidate.skewMs, callback),
  };
  const environment = { clock, signal: stopping.signal, reportError: (_context, error) => cluster.faults.push(error) };
  const lead = async (term) => void candidate.terms.push(term);
  const election = new LeaderElection({ client: { ...cluster.client, get }, environment, lease, identity, lead });
  await election.start();
  return Object.assign(candidate, { election, leads: () => candidate.terms.some(({ signal }) => !signal.aborted) });
}

test("a leader that is cut off stops before another begins, though their clocks differ", async () => {
  const cluster = await startCluster({ nodes: 0 });
  const a = await startCandidate(cluster, "a");
  const c = await startCandidate(cluster, "c", 3_600_000);
  await cluster.advance("60s");
  expect([a.terms.length, c.terms.length]).toEqual([1, 0]);
  a.isCutOff = true;
  let leaders = "";
  for (let second = 0; second < 20; second++) {
    await cluster.advance("1s");
    leaders += `${a.leads() ? "a" : ""}${c.leads() ? "c" : ""}` || "-";
  }
  expect(leaders).toMatch(/^a{9}-{5,}c+$/);
  await expect(a.terms[0].fence(cluster.client).list(namespaces)).rejects.toThrow("no longer leads");
  expect((await cluster.get(leases, "lead")).spec).toMatchObject({ holderIdentity: "c", leaseTransitions: 1 });
});

test("a leader that slept through the end of its term cannot act before its timers have run", async () => {
  const cluster = await startCluster({ nodes: 0 });
  const a = await startCandidate(cluster, "a");
  const client = a.terms[0].fence(cluster.client);
  await client.list(namespaces);
  a.skewMs = 10_000;
  await expect(client.create(namespaces, { metadata: { name: "late" } })).rejects.toThrow("no longer leads");
  expect(a.leads()).toBe(false);
});

test("a leader that resigns is followed at the next attempt", async () => {
  const cluster = await startCluster({ nodes: 0 });
  const a = await startCandidate(cluster, "a");
  const b = await startCandidate(cluster, "b");
  a.stop();
  await a.election.resign();
  await cluster.advance("2s");
  expect([a.leads(), b.leads()]).toEqual([false, true]);
});
