import { expect, test } from "vitest";
import { expectChange, migrated, sidesOf } from "../../test/support/migration.ts";

const inChart = { isChartTemplate: true, evaluate: (action) => ({ $port: 80, $name: "http" })[action] };

test("a selector repeats the actions that write the labels, and a default that the template decides is not written", async () => {
  const { findings } = await expectChange(
    `
 {{- if .Values.enabled -}}
 {{/* a comment
 --- */}}
-apiVersion: extensions/v1beta1
+apiVersion: apps/v1
 kind: DaemonSet
 metadata:
   name: {{ include "name" . }}
   labels: {{- include "labels" . | nindent 4 }}
 spec:
   {{- with .Values.strategy }}
   updateStrategy: {{ toYaml . | nindent 4 }}
   {{- end }}
+  selector:
+    matchLabels:
+      {{- include "labels" . | nindent 6 }}
+      app: {{ if .Values.a }}{{ .Values.a }}{{ else }}b{{ end }}
+{{- if .Values.more }}
+{{ toYaml .Values.more | indent 6 }}
+{{- end }}
   template:
     metadata:
       labels:
         {{- include "labels" . | nindent 8 }}
         app: {{ if .Values.a }}{{ .Values.a }}{{ else }}b{{ end }}
 {{- if .Values.more }}
 {{ toYaml .Values.more | indent 8 }}
 {{- end }}
     spec: {}
 {{- end }}
 `,
    inChart,
  );
  expect(findings).toMatchObject([{ level: "warning", line: 11, message: expect.stringContaining("OnDelete") }]);
});

const ingress = (port, field) => `
-apiVersion: extensions/v1beta1
+apiVersion: networking.k8s.io/v1
 kind: Ingress
 spec:
   rules:
   - http:
       paths:
       {{- range .Values.paths }}
       - path: {{ . }}
+        pathType: ImplementationSpecific
         backend:
-          serviceName: "{{ $service }}"
-          servicePort: {{ ${port} }}
+          service:
+            name: "{{ $service }}"
+            port:
+              ${field}: {{ ${port} }}
       {{- end -}}
 `;

test("a port is a number or a name as the chart's values say, and otherwise needs a person", async () => {
  await expectChange(ingress("$port", "number"), inChart);
  await expectChange(ingress("$name", "name"), inChart);
  const [text] = sidesOf(ingress("$other", ""));
  expect(await migrated(text, inChart)).toMatchObject({ text, findings: [{ level: "error", line: 11 }] });
});

test("each branch may hold an object of its own", () =>
  expectChange(`
 {% if wide %}
-apiVersion: rbac.authorization.k8s.io/v1beta1
+apiVersion: rbac.authorization.k8s.io/v1
 kind: ClusterRole
 metadata: {name: a}
 {% else %}
-apiVersion: rbac.authorization.k8s.io/v1beta1
+apiVersion: rbac.authorization.k8s.io/v1
 kind: Role
 metadata:
   name: {{ name }}
 {% endif %}
 `));

test.each([
  ["apiVersion: {{ .Values.version }}\nkind: Deployment\n", 1],
  ["{{ if .a }}\napiVersion: apps/v1\n{{ else }}\napiVersion: apps/v1beta1\n{{ end }}\nkind: Deployment\n", 4],
  ["apiVersion: extensions/v1beta1\nkind: {{ .Values.kind }}\n", 1],
  ["apiVersion: extensions/v1beta1\nkind: Ingress\nspec:\n  rules:\n{{ toYaml .Values.rules | indent 2 }}\n", 4],
  ["apiVersion: extensions/v1beta1\nkind: Ingress\nspec:\n  rules:\n  - host: a\n{{ toYaml .more | indent 2 }}\n", 4],
  ["apiVersion: autoscaling/v2beta1\nkind: HorizontalPodAutoscaler\nspec:\n  metrics: {{ toJson .m }}\n", 4],
  ["apiVersion: apps/v1beta1\nkind: Deployment\nspec:\n  template:\n{{ include 'pod' . | indent 4 }}\n", 4],
  ["{{ .a }}\n  b: c\napiVersion: apps/v1beta1\nkind: Deployment\n", 3],
])("what a template hides is reported, and left: %j", async (text, line) => {
  const result = await migrated(text, inChart);
  expect(result).toMatchObject({ text, objects: [{ outcome: "reported" }] });
  expect(result.findings).toContainEqual(expect.objectContaining({ level: "error", line }));
});

test("a kustomization's targets and inline patches move, and gain no selector", () =>
  expectChange(
    `
 patches:
-- target: {group: extensions, version: v1beta1, kind: Ingress}
+- target: {group: networking.k8s.io, version: v1, kind: Ingress}
   path: ingress.yaml
 - patch: |-
-    apiVersion: extensions/v1beta1
+    apiVersion: apps/v1
     kind: Deployment
 
     spec: # more
       strategy:
         type: Recreate
+        rollingUpdate: null
 vars:
-- objref: {apiVersion: apps/v1beta1, kind: StatefulSet, name: a}
+- objref: {apiVersion: apps/v1, kind: StatefulSet, name: a}
 `,
    { isKustomization: true },
  ));
