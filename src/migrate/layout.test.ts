import { expect, test } from "vitest";
import { expectChange, migrated, oldDeployment } from "../../test/support/migration.ts";

const pod = "spec: {containers: [{name: main, image: app}]}";

test.each(
  Object.entries({
    "comments, quotes, indentation and other documents stay": `
 # top
 --- # first
-apiVersion: 'extensions/v1beta1'   # old
+apiVersion: 'apps/v1'   # old
 kind: Deployment
 metadata: {name: web}
 spec:
     replicas: 2 # two
-    rollbackTo: # why
-        revision: 3 # which
+    # why
+    # which
+    selector:
+        matchLabels:
+            app: web
+            version: "1"
+    strategy:
+        rollingUpdate:
+            maxSurge: 1
+            maxUnavailable: 1
     # the pods
     template:
         metadata:
             labels:
                 app: web # name
                 version: "1"
         ${pod}
 ---
 
 apiVersion: example.com/v1
 kind:   Widget
 text: "{{ not a template }}"`,
    "a partial or empty strategy is filled in": `
-apiVersion: extensions/v1beta1
+apiVersion: apps/v1
 kind: Deployment
 metadata: {name: web, labels: &labels {app: web}}
 spec:
   strategy:
-    rollingUpdate: {}
+    rollingUpdate:
+      maxSurge: 1
+      maxUnavailable: 1
     # type: Recreate
+  selector:
+    matchLabels:
+      app: web
   template:
     metadata:
       labels: *labels
     ${pod}
 `,
    "JSON stays JSON, with its tabs": `
 {
-\t"apiVersion": "extensions/v1beta1",
+\t"apiVersion": "apps/v1",
 \t"kind": "DaemonSet",
 \t"metadata": {"name": "a"},
 \t"spec": {
-\t\t"template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}},
-\t\t"templateGeneration": 4
+\t\t"selector": {
+\t\t\t"matchLabels": {
+\t\t\t\t"a": "b"
+\t\t\t}
+\t\t},
+\t\t"updateStrategy": {
+\t\t\t"type": "OnDelete"
+\t\t},
+\t\t"template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
 \t}
 }
-{"apiVersion":"extensions/v1beta1","kind":"Ingress","metadata":{"name":"a"},"spec":{"backend":{"serviceName":"a","servicePort":80}}}
+{"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{"name":"a"},"spec":{"defaultBackend":{"service": {"name": "a", "port": {"number": 80}}}}}
 `,
    "a list keeps its wrapper, and the item that needs a person": `
 apiVersion: v1
 kind: List
 items:
 - {apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: a}}
-- apiVersion: scheduling.k8s.io/v1beta1
+- apiVersion: scheduling.k8s.io/v1
   kind: PriorityClass
   metadata: {name: a}
 - apiVersion: storage.k8s.io/v1beta1
   kind: StorageClass
   metadata: {name: invalid}
 `,
    "a typed list moves with its items": `
-apiVersion: scheduling.k8s.io/v1beta1
+apiVersion: scheduling.k8s.io/v1
 kind: PriorityClassList
 items:
 - metadata: {name: a}
 `,
    "an edit through an alias is made once, at the anchor": `
-apiVersion: networking.k8s.io/v1beta1
+apiVersion: networking.k8s.io/v1
 kind: Ingress
 metadata: {name: a}
 spec:
   rules:
   - http:
       paths:
       - path: /a
+        pathType: ImplementationSpecific
         backend: &web
-          servicePort: http # by name
-          serviceName: web
-      - backend: *web
+          service:
+            name: web
+            port:
+              name: http # by name
+      - pathType: ImplementationSpecific
+        backend: *web
 `,
    "brackets that kubectl takes without indentation": `
 metadata: {name: a, labels: {
 a: b}}
-apiVersion: scheduling.k8s.io/v1beta1
+apiVersion: scheduling.k8s.io/v1
 kind: PriorityClass
 `,
    "a key after a dash can go": `
-apiVersion: rbac.authorization.k8s.io/v1alpha1
+apiVersion: rbac.authorization.k8s.io/v1
 kind: RoleBinding
 metadata: {name: a}
 roleRef: {kind: Role, name: a}
 subjects:
-- apiVersion: v1
-  kind: ServiceAccount
+- kind: ServiceAccount
   name: a
 `,
    "values that envsubst fills in are not held against an object": `
-apiVersion: apps/v1beta2
+apiVersion: apps/v1
 kind: ReplicaSet
 metadata:
   name: $NAME
 spec:
   replicas: $COUNT
   selector: {matchLabels: {a: b}}
   template: {metadata: {labels: {a: b}}, ${pod}}
 `,
  }),
)("%s", (_, diff) => expectChange(diff));

test("an edit that an anchor would carry to a current object is not made", async () => {
  const text = `apiVersion: v1
kind: List
items:
- apiVersion: extensions/v1beta1
  kind: Ingress
  metadata: {name: a}
  spec: {backend: &b {serviceName: a, servicePort: 80}}
- {apiVersion: example.com/v1, kind: Route, spec: *b}
`;
  expect(await migrated(text)).toMatchObject({ text, findings: [{ level: "error", rule: "unsafe-edit", line: 4 }] });
});

test("an edit that would lose a comment is not made", async () => {
  const text = oldDeployment().replace(
    /spec:\n[\s\S]*/,
    "spec: {template: {metadata: {labels: {a: b}}}, # keep\n  rollbackTo: {}}\n",
  );
  expect(await migrated(text)).toMatchObject({ text, findings: [{ message: expect.stringContaining("comment") }] });
});

test("a file that does not parse is left whole, with the line of the fault and of each old version", async () => {
  const text = `${oldDeployment()}---\nkind: Service\n  a: b\n`;
  const findings = [
    { rule: "removed-api", line: 1 },
    { rule: "unreadable", line: 13 },
  ];
  expect(await migrated(text)).toMatchObject({ text, findings, objects: [{ outcome: "reported" }] });
});

test("a repeated key needs a person, and the object moves on", async () => {
  const { findings, objects } = await migrated(oldDeployment("web", "  replicas: 1\n  replicas: 2\n"));
  expect([findings, objects]).toMatchObject([[{ level: "error", line: 7 }], [{ outcome: "migrated" }]]);
});
