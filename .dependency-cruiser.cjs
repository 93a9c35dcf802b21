// The layers of docs/architecture.md: each folder of src/ and the folders that it may import.
const belowCluster = ["model", "patch", "wire", "store", "api", "server", "client", "controllers", "node", "manifests"];
const layers = {
  model: [],
  patch: ["model"],
  wire: ["model"],
  store: ["model", "wire"],
  api: ["model", "patch", "store"],
  server: ["model", "wire", "api"],
  client: ["model", "patch", "wire"],
  controllers: ["model", "client"],
  node: ["model", "wire", "client"],
  manifests: ["model", "wire"],
  cluster: belowCluster,
  library: ["model", "patch", "wire", "store", "api", "server", "client", "manifests", "cluster"],
  plan: ["model", "patch", "wire", "store", "client", "manifests", "cluster", "migrate"],
  migrate: ["model", "wire", "client", "manifests", "api"],
  dashboard: ["model", "wire", "api", "client", "controllers", "manifests", "cluster", "plan"],
};

module.exports = {
  forbidden: [
    ...Object.entries(layers).map(([folder, allowed]) => ({
      name: `layer-${folder}`,
      severity: "error",
      from: { path: `^src/${folder}/` },
      to: { path: "^(src|test|scripts)/", pathNot: `^src/(${[folder, ...allowed].join("|")})/` },
    })),
    {
      name: "no-io-in-pure-layers",
      severity: "error",
      from: { path: "^src/(model|patch|controllers)/" },
      to: { dependencyTypes: ["core"] },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  options: {
    exclude: "\\.test\\.ts$",
    doNotFollow: "node_modules",
    tsPreCompilationDeps: true,
  },
};
