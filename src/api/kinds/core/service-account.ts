import { serviceAccounts } from "../../../model/generated/resources.ts";
import type { ServiceAccount } from "../../../model/generated/types.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { tokenRequest } from "../authentication/token-request.ts";

const ENFORCE_SECRETS = "kubernetes.io/enforce-mountable-secrets";

const enforcesSecrets = (account: ServiceAccount | undefined) =>
  account?.metadata.annotations?.[ENFORCE_SECRETS] !== undefined;

export const serviceAccountKind = defineKind<ServiceAccount>({
  resource: serviceAccounts,
  prepare: (next) => (next.secrets ? { ...next, secrets: next.secrets.map(({ name }) => ({ name })) } : next),
  warnings: (next, previous) =>
    enforcesSecrets(next) && !enforcesSecrets(previous)
      ? [
          `metadata.annotations[${ENFORCE_SECRETS}]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets`,
        ]
      : [],
  returnsDeleted: true,
  subresources: { token: tokenRequest },
  columns: [nameColumn, { name: "Secrets", until: 34, cell: ({ secrets = [] }) => secrets.length }, ageColumn],
});
