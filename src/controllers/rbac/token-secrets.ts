import { indexOn } from "../../informers/indexes.ts";
import { secrets, serviceAccounts } from "../../model/generated/resources.ts";
import type { Secret, ServiceAccount } from "../../model/generated/types.ts";
import { keyOf, withMetadata } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import { confirm, remove, update } from "../runner/actions.ts";
import { type Controller, objectController, trigger } from "../runner/controller.ts";

const NAME = "kubernetes.io/service-account.name";
const UID = "kubernetes.io/service-account.uid";

export interface ClusterCredentials {
  readonly rootCertificate: string;
  /** Signs a token. It is absent if the controllers run in a process that lacks the signing key. */
  issueToken?(account: ServiceAccount, secret: Secret): string;
}

function accountOf({ type, metadata: { namespace, annotations } }: Secret) {
  return type === "kubernetes.io/service-account-token" ? { namespace, name: annotations?.[NAME] ?? "" } : undefined;
}

const byAccount = indexOn<Secret>((secret) => {
  const account = accountOf(secret);
  return account && keyOf(account);
});

/** Fills in a Secret that asks for a long-lived token, and deletes it with its account. */
export function tokenSecretController({ rootCertificate, issueToken }: ClusterCredentials): Controller {
  return objectController({
    name: "serviceaccount-token",
    component: "serviceaccount-token-controller",
    resource: secrets,
    wakesOn: ({ object }) => accountOf(object) !== undefined,
    triggers: [
      trigger(serviceAccounts, ({ object }, view) =>
        view.lookup(secrets, byAccount, keyOf(object.metadata)).map(({ metadata }) => keyOf(metadata)),
      ),
    ],
    decide(secret, { view }) {
      const name = accountOf(secret);
      if (!name || !issueToken) return {};
      const { annotations, namespace = "" } = secret.metadata;
      const isItsAccount = (account?: ServiceAccount) =>
        account !== undefined && account.metadata.uid === (annotations?.[UID] ?? account.metadata.uid);
      const account = view.get(serviceAccounts, name);
      if (!account || !isItsAccount(account)) {
        return {
          reason: `ServiceAccount ${name.name} no longer exists`,
          steps: [confirm(serviceAccounts, name, (live) => !isItsAccount(live)), remove(secrets, secret)],
        };
      }
      const token = secret.data?.token || btoa(issueToken(account, secret));
      const data = { namespace: btoa(namespace), ...secret.data, "ca.crt": btoa(rootCertificate), token };
      if (deepEqual(data, secret.data)) return {};
      return {
        reason: `the Secret asks for the credentials of ServiceAccount ${name.name}`,
        steps: [
          update(secrets, {
            ...withMetadata(secret, { annotations: { ...annotations, [UID]: account.metadata.uid } }),
            data,
          }),
        ],
      };
    },
  });
}
