import { type Cluster, createCluster } from "../../cluster/cluster.ts";
import { accountCredentialOf, openPort } from "../../cluster/loopback-port.ts";
import type { Manifest } from "../../manifests/index.ts";
import { MASTERS, serviceAccountOf, serviceAccountUsername, shortUsername } from "../../model/kinds/accounts.ts";
import { hasReason, UserError } from "../../model/meta/errors.ts";
import type { Settings } from "../../model/settings/settings.ts";
import type { ReportError } from "../../model/telemetry/report-error.ts";
import { issueClientCertificate } from "../../pki/certificates.ts";
import { type AccountCredential, createClusterKeys, kubeconfigOf } from "../../pki/cluster-keys.ts";
import { identityOf } from "../../pki/identity.ts";
import { LocalStore } from "../../store/local-store.ts";
import type { Snapshot } from "../../store/store.ts";
import { OffsetClock } from "../../time/offset-clock.ts";
import { applySetUp } from "../steps.ts";

const OWN_USERNAME = "operator";
/** Each fork's revisions start this much further on, so that a revision which is copied into a field is seen to vary. */
const REVISIONS_APART = 10_007;
/** Renewing the nodes' Leases would be most of the work of a step that winds the clock. */
const NODE_LEASE_RENEWAL_MS = 3_600_000;

export interface OriginOptions {
  readonly settings: Settings;
  readonly setUp: readonly Manifest[];
  /** The ServiceAccount that the operator runs as. Without one it may do anything. */
  readonly account: string | undefined;
  readonly reportError: ReportError;
}

export interface Fork {
  readonly cluster: Cluster;
  readonly kubeconfig: string;
  settle(): Promise<void>;
  stop(): Promise<void>;
}

/** The cluster as it is after the set-up, from which every run starts. */
export interface Origin {
  readonly snapshot: Snapshot;
  /** The operator, as the `author` of a fault. */
  readonly author: string;
  fork(): Promise<Fork>;
}

async function credentialOf({ client }: Cluster, account: string): Promise<AccountCredential> {
  const named = serviceAccountOf(account);
  try {
    return await accountCredentialOf(client, named ? `${named.namespace}/${named.name}` : account);
  } catch (error) {
    if (!hasReason(error, "NotFound")) throw error;
    throw new UserError(`the set-up has no ServiceAccount ${account}: add it with -f, and name it as NAMESPACE/NAME`);
  }
}

export async function createOrigin({ setUp, account, reportError, ...given }: OriginOptions): Promise<Origin> {
  const keys = createClusterKeys();
  const settings = { ...given.settings, nodeLeaseRenewalMs: NODE_LEASE_RENEWAL_MS };
  const common = { settings, identity: identityOf(keys), reportError };
  const clock = new OffsetClock();
  const first = await createCluster({ ...common, clock });
  let credential: AccountCredential | undefined;
  let snapshot: Snapshot;
  try {
    await clock.settle();
    await applySetUp(first, setUp, () => clock.settle());
    credential = account === undefined ? undefined : await credentialOf(first, account);
    snapshot = await first.store.snapshot();
  } finally {
    await first.stop();
  }
  const admin = issueClientCertificate(keys.authority, { commonName: OWN_USERNAME, organization: MASTERS });
  let forks = 0;

  async function fork(): Promise<Fork> {
    const store = new LocalStore();
    const clock = new OffsetClock();
    await store.load({ ...snapshot, revision: snapshot.revision + forks++ * REVISIONS_APART });
    const cluster = await createCluster({ ...common, store, clock, isCopy: true });
    await clock.settle();
    const port = await openPort({ cluster, keys, reportError });
    return {
      cluster,
      kubeconfig: kubeconfigOf({ ...keys, admin }, port.url, credential),
      settle: () => clock.settle(),
      stop: () => port.close().then(cluster.stop),
    };
  }

  const username = credential ? serviceAccountUsername(credential.namespace, credential.name) : OWN_USERNAME;
  return { snapshot, author: shortUsername(username), fork };
}
