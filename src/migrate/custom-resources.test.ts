// A custom resource may have the kind of a built-in one, and must never be migrated as if it were that.
import { expect, test } from "vitest";
import { expectChange, migrated } from "../../test/support/migration.ts";
import { outdatedVersions } from "../model/release/api-versions.ts";
import { removedVersionsByKind } from "./chart-check.ts";

test("every removed kind is left alone in another group, in a manifest and in a template", async () => {
  for (const { apiVersion, kind } of outdatedVersions) {
    for (const version of [apiVersion.split("/").at(-1), "{{ .Values.version }}"]) {
      const text = `apiVersion: example.com/${version}\nkind: ${kind}\nmetadata: {name: a}\nspec: {rollbackTo: 1}\n`;
      const result = await migrated(text, { isChartTemplate: true });
      expect(result, text).toMatchObject({ text, findings: [], objects: [{ outcome: "unchecked" }] });
    }
  }
});

test("a template that may choose a built-in group is still reported", async () => {
  const text =
    "{{ if .a }}\napiVersion: apps/v1beta1\n{{ else }}\napiVersion: example.com/v1\n{{ end }}\nkind: Deployment\n";
  expect((await migrated(text, { isChartTemplate: true })).findings).toMatchObject([{ rule: "computed-type" }]);
});

test("a custom Deployment's references are mended, and it is not validated as the built-in kind", async () => {
  const { findings } = await expectChange(`
 apiVersion: example.com/v1beta1
 kind: Deployment
 metadata: {name: a}
 spec:
   scaleTargetRef: {apiVersion: example.com/v1beta1, kind: Deployment, name: a}
-  targetRef: {apiVersion: apps/v1beta1, kind: Deployment, name: a}
+  targetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
 `);
  expect(findings).toEqual([]);
});

test("a kustomize target with no group is reported, because it may be a custom resource", async () => {
  const text = `patches:
- target: {version: v1alpha1, kind: Role}
- target: {group: example.com, version: v1alpha1, kind: Role}
`;
  expect(await migrated(text, { isKustomization: true })).toMatchObject({
    text,
    findings: [{ level: "error", line: 2, message: expect.stringContaining("name the group") }],
  });
});

test("a chart's helper is not replaced if the template renders the same kind in another group too", () => {
  const rendered = [
    { apiVersion: "example.com/v1", kind: "Ingress" },
    { apiVersion: "extensions/v1beta1", kind: "Ingress" },
    { apiVersion: "extensions/v1beta1", kind: "Deployment" },
  ];
  expect([...removedVersionsByKind(rendered, 34)]).toEqual([["Deployment", "extensions/v1beta1"]]);
});
