// The whole public surface of the package. Everything that is exported here must keep working in every later release.
export type { Behavior, ExecReply, NodeShape } from "../model/simulation/controls.ts";
export type { Fault, InjectedFault } from "../model/simulation/faults.ts";
export { createCluster } from "./create-cluster.ts";
export type { Cluster, ClusterOptions, CustomObject, Kinds, WatchEvent, Write } from "./types.ts";
