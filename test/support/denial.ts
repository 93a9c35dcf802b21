/**
 * An admission policy and its binding, both named `deny`, that refuse the requests for which the CEL expression `when`
 * holds. In it, `variables.name` is the object's name, or its `generateName` before it has one.
 */
export function denial(operations: readonly string[], resources: readonly string[], when: string, message = "denied") {
  const apiVersion = "admissionregistration.k8s.io/v1";
  const metadata = { name: "deny" };
  const spec = {
    matchConstraints: { resourceRules: [{ apiGroups: ["*"], apiVersions: ["*"], operations, resources }] },
    variables: [
      {
        name: "name",
        expression: "has(request.name) && request.name != '' ? request.name : object.metadata.generateName",
      },
    ],
    validations: [{ expression: `!(${when})`, message }],
  };
  const binding = { policyName: "deny", validationActions: ["Deny"] };
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata, spec },
    { apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata, spec: binding },
  ] as const;
}
