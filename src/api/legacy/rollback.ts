import { badRequest } from "../../model/meta/errors.ts";
import { isJsonObject } from "../../model/values/json.ts";
import type { Operation } from "../kind.ts";

/** `deployments/rollback`, which kubectl once called for `rollout undo`. It sets `spec.rollbackTo`. */
export function rollbackOperation(group: string, version: string): Operation {
  return {
    type: "operation",
    verbs: ["create"],
    responseKind: { group, version, kind: "DeploymentRollback" },
    async handle(body, { request, call }) {
      if (!isJsonObject(body) || body.name !== request.name)
        throw badRequest("name in URL does not match name in body");
      const change = {
        metadata: { annotations: body.updatedAnnotations ?? {} },
        spec: { rollbackTo: body.rollbackTo ?? {} },
      };
      const patch = { type: "merge", body: change } as const;
      await call({ ...request, verb: "patch", subresource: undefined, body: undefined, patch });
      const message = `rollback request for deployment "${request.name}" succeeded`;
      return {
        code: 200,
        body: { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", message, code: 200 },
      };
    },
  };
}
