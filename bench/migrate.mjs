// Times `wherry migrate` on a generated repository. Usage, after a build: node bench/migrate.mjs [FILES]
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const wherry = fileURLToPath(new URL("../dist/wherry.js", import.meta.url));
const fileCount = Number(process.argv[2] ?? 10_000);

// On a busy machine, processor time says more than the clock does.
const usageHook = `data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.cpuUsage())))`;

const head = (apiVersion, kind, name) => `# ${kind} of ${name}
apiVersion: ${apiVersion}
kind: ${kind}
metadata:
  name: ${name}
  namespace: shop
  labels:
    app: ${name}
`;

const workload = (apiVersion, kind) => (name) =>
  `${head(apiVersion, kind, name)}spec:
  template:
    metadata:
      labels:
        app: ${name}
        tier: "backend"
    spec:
      containers:
      - name: main
        image: example/${name}:1.4.2 # pinned
        args: ["--port", "8080"]
        env:
        - name: LOG_LEVEL
          value: info
        - name: PASSWORD
          valueFrom:
            secretKeyRef: {name: ${name}, key: password}
        ports:
        - containerPort: 8080
        readinessProbe:
          httpGet:
            path: /ready
            port: 8080
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
`;

const service = (name) => `${head("v1", "Service", name)}spec:
  selector:
    app: ${name}
  ports:
  - port: 80
    targetPort: 8080
`;

const ingress = (name) => `${head("extensions/v1beta1", "Ingress", name)}spec:
  rules:
  - host: ${name}.example.com
    http:
      paths:
      - path: /
        backend:
          serviceName: ${name}
          servicePort: 80
`;

const role = (name) => `${head("rbac.authorization.k8s.io/v1beta1", "Role", name)}rules:
- apiGroups: [extensions]
  resources: [deployments]
  verbs: [get, list, watch]
`;

const deployment = workload("extensions/v1beta1", "Deployment");
// Each of these templates has an object to migrate.
const templates = [
  deployment,
  (name) => `${deployment(name)}---\n${service(name)}`,
  workload("extensions/v1beta1", "DaemonSet"),
  ingress,
  role,
];

const root = mkdtempSync(join(tmpdir(), "wherry-bench-"));
try {
  let bytes = 0;
  for (let index = 0; index < fileCount; index++) {
    const folder = join(root, `team-${Math.floor(index / 50)}`);
    const text = templates[index % templates.length](`app-${index}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `app-${index}.yaml`), text);
    bytes += text.length;
  }
  const machine = `${cpus().length} cores, load ${loadavg()[0].toFixed(1)}, Node ${process.version}`;
  console.log(`${fileCount} files, ${(bytes / 1e6).toFixed(1)} MB; ${machine}`);
  for (const [title, flags, migrated] of [
    ["diff", [], fileCount],
    ["--write", ["--write"], fileCount],
    ["--check, afterwards", ["--check"], 0],
  ]) {
    const startMs = performance.now();
    const run = spawnSync(process.execPath, ["--import", usageHook, wherry, "migrate", ".", ...flags], {
      cwd: root,
      maxBuffer: 2 ** 30,
    });
    const seconds = (performance.now() - startMs) / 1000;
    if (run.status !== 0 || !run.stderr.includes(` in ${migrated} of ${fileCount} files`))
      throw new Error(`${title} went wrong:\n${run.stderr}`);
    const { user, system } = JSON.parse(String(run.stderr).trim().split("\n").at(-1));
    console.log(
      `${title.padEnd(20)} ${seconds.toFixed(1)} s, ${((user + system) / 1e6).toFixed(1)} s of processor time`,
    );
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
