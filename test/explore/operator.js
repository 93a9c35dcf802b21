// Gives each Database a password, a Service, a migration Job for each version, and an entry in a shared namespace.
// It is sound unless its argument names one of the bugs that are planted below.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { call, follow, ignoring } from "./client.js";

const [bug] = process.argv.slice(2);
const DATABASES = "/apis/example.com/v1/namespaces/default/databases";
const SECRETS = "/api/v1/namespaces/default/secrets";
const SERVICES = "/api/v1/namespaces/default/services";
const JOBS = "/apis/batch/v1/namespaces/default/jobs";
const ENTRIES = "/api/v1/namespaces/kube-public/configmaps";
const RETRY_MS = 100;

const get = (path, name) => call("GET", `${path}/${name}`).catch(ignoring(404));
const ensure = (path, object) => call("POST", path, object).catch(ignoring(409));
const childOf = ({ apiVersion, kind, metadata: { name, uid } }, metadata = { name }) => ({
  ...metadata,
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});

const passwords = new Map();

async function ensurePassword(database) {
  const { name, uid } = database.metadata;
  const found = await get(SECRETS, name);
  // Planted: only the process remembers the password, so its successor makes another.
  const known = bug === "forgets-password" ? passwords.get(uid) : found && atob(found.data.password);
  if (found && known) return { password: known, isNew: false };
  const password = randomUUID();
  const secret = { metadata: childOf(database), stringData: { password } };
  await (found ? call("PUT", `${SECRETS}/${name}`, secret) : call("POST", SECRETS, secret));
  passwords.set(uid, password);
  return { password, isNew: true };
}

async function ensureMigration(database) {
  const { metadata, spec } = database;
  const run = `${metadata.uid}-${spec.version}`;
  if ((await call("GET", `${JOBS}?labelSelector=run=${run}`)).items.length > 0) return;
  const job = {
    metadata: childOf(database, { generateName: `${metadata.name}-migrate-`, labels: { run } }),
    spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "migrate", image: "db" }] } } },
  };
  // Planted: an error is taken to mean that nothing was created.
  await call("POST", JOBS, job).catch((error) =>
    bug === "repeats-create" ? call("POST", JOBS, job) : Promise.reject(error),
  );
}

const finished = new Set();

async function reconcile(name) {
  const database = await get(DATABASES, name);
  if (!database) return call("DELETE", `${ENTRIES}/${name}`).catch(ignoring(404));
  const { uid, generation } = database.metadata;
  if (finished.has(`${uid}/${generation}`)) return;
  await ensure(ENTRIES, { metadata: { name, labels: { database: name } } });
  const { password, isNew } = await ensurePassword(database);
  // Planted: a Secret that exists is taken to mean that its Service does too.
  if (isNew || bug !== "skips-service")
    await ensure(SERVICES, { metadata: childOf(database), spec: { ports: [{ port: 5432 }] } });
  const url = `postgres://app:${password}@${name}`;
  await ensure(SECRETS, { metadata: childOf(database, { name: `${name}-url` }), stringData: { url } });
  await ensureMigration(database);
  if (database.status?.version !== database.spec.version) {
    const status = { version: database.spec.version, since: new Date() };
    // Planted: a conflict is ignored, although this generation will not be looked at again.
    await call("PUT", `${DATABASES}/${name}/status`, { ...database, status }).catch(
      ignoring(bug === "ignores-conflict" ? 409 : 404),
    );
  }
  finished.add(`${uid}/${generation}`);
}

const waiting = new Set();
let isWorking = false;

async function work() {
  isWorking = true;
  for (const name of waiting) {
    waiting.delete(name);
    await reconcile(name).catch(async (error) => {
      console.error(error.message);
      waiting.add(name);
      await sleep(RETRY_MS);
    });
  }
  isWorking = false;
}

function enqueue({ metadata }) {
  waiting.add(metadata.name);
  if (!isWorking) void work();
}

async function onList(databases) {
  databases.forEach(enqueue);
  // Planted: only the event of a deletion removes an entry.
  if (bug !== "needs-event") (await call("GET", `${ENTRIES}?labelSelector=database`)).items.forEach(enqueue);
}

await follow(DATABASES, onList, ({ object }) => enqueue(object));
