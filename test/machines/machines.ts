// Three etcd members, two servers and two real nodes, each in a network namespace of its own on one switch.
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { httpClient } from "../../src/client/http-client.ts";
import { HttpTransport } from "../../src/client/http-transport.ts";
import { readKubeconfig } from "../../src/client/kubeconfig.ts";
import { realClock } from "../../src/time/real-clock.ts";
import {
  begin,
  containerdIn,
  kubeconfig as defaultKubeconfig,
  eventually,
  folder,
  output,
} from "../containers/host.ts";
import { REGISTRY, serveImages } from "../containers/images.ts";
import { wherryPath } from "../support/processes.ts";

/** The tests' own address on the switch. */
export const TESTER_IP = "192.0.2.1";
const REQUEST_TIMEOUT_MS = 15_000;

async function plugIn(name, number) {
  const ip = `192.0.2.${number}`;
  const home = join(folder, name);
  mkdirSync(home, { recursive: true });
  const script = `ip netns add ${name}
    ip link add ${name} master uplink up type veth peer name eth0 netns ${name}
    ip -n ${name} address add ${ip}/24 dev eth0
    ip -n ${name} link set lo up
    ip -n ${name} link set eth0 up
    ip -n ${name} route add default via ${TESTER_IP}`;
  await output("sh", ["-ec", script]);
  // `ip netns exec` would hide the control groups.
  const inside = (command) => [`--net=/run/netns/${name}`, ...command];
  const env = { NO_PROXY: "*" };
  return {
    name,
    ip,
    home,
    begin: (...command) => begin("nsenter", inside(command), { env }),
    run: (...command) => output("nsenter", inside(command), { env }),
  };
}

/** A process that can be killed, and started again. */
async function service(machine, command, isReady) {
  const self = {
    ...machine,
    process: undefined,
    async start() {
      self.process = machine.begin(...command);
      await isReady(self.process);
    },
    async kill() {
      self.process.child.kill("SIGKILL");
      await self.process.ended;
    },
  };
  await self.start();
  return self;
}

async function startMembers() {
  const machines = [];
  for (const index of [0, 1, 2]) machines.push(await plugIn(`etcd-${index}`, 10 + index));
  const peers = machines.map(({ name, ip }) => `${name}=http://${ip}:2380`);
  const starting = machines.map((machine) => {
    const [client, peer] = [2379, 2380].map((port) => `http://${machine.ip}:${port}`);
    const flags = `--name=${machine.name} --data-dir=${machine.home} --initial-cluster=${peers}
      --listen-client-urls=${client} --advertise-client-urls=${client}
      --listen-peer-urls=${peer} --initial-advertise-peer-urls=${peer}`;
    const isHealthy = () => eventually(() => output("etcdctl", [`--endpoints=${client}`, "endpoint", "health"]));
    return service(machine, ["etcd", ...flags.split(/\s+/)], isHealthy);
  });
  return Promise.all(starting);
}

async function startServer(machine, members) {
  const endpoints = members.map(({ ip }) => `http://${ip}:2379`);
  const flags = `up --store etcd --etcd-endpoints ${endpoints} --etcd-plaintext --listen ${machine.ip} --port 6443 --nodes 0 --data-dir ${machine.home}`;
  const server = await service(machine, [process.execPath, wherryPath, ...flags.split(" ")], ({ printed }) =>
    printed(/^export/m),
  );
  const kubeconfig = join(machine.home, "kubeconfig");
  const connection = await readKubeconfig(kubeconfig);
  const transport = new HttpTransport(connection, realClock);
  const send = (exchange) => transport.send({ ...exchange, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  const client = httpClient({ send, stream: transport.stream.bind(transport) }, "test");
  return Object.assign(server, { kubeconfig, connection, client });
}

async function startNode(machine, joinLine) {
  const { name, home } = machine;
  const mirror = `registry.mirrors."${REGISTRY}".endpoint = ["http://${REGISTRY.replace("127.0.0.1", TESTER_IP)}"]`;
  machine.begin("containerd", ...containerdIn(home, mirror));
  const wherry = [process.execPath, wherryPath];
  const hostFlags = ["--cri-socket", join(home, "containerd.sock"), "--cni-conf-dir", join(home, "cni")];
  await eventually(() => machine.run(...wherry, "doctor", ...hostFlags));
  const flags = ["--runtime", "cri", "--node-name", name, "--data-dir", join(home, "data"), ...hostFlags];
  const command = [...wherry, ...joinLine.trim().split(" ").slice(1), ...flags];
  return Object.assign(await service(machine, command, ({ printed }) => printed(/^Joined/m)), {
    reset: () => machine.run(...wherry, "reset", ...hostFlags),
    enrollment: () => JSON.parse(readFileSync(join(home, "data/node.json"), "utf8")),
  });
}

export async function startMachines() {
  await serveImages(folder, TESTER_IP);
  const members = await startMembers();
  const a = await plugIn("server-0", 20);
  const b = await plugIn("server-1", 21);
  const servers = await Promise.all([a, b].map((machine) => startServer(machine, members)));
  cpSync(servers[0].kubeconfig, defaultKubeconfig);
  const line = await output(process.execPath, [wherryPath, "token", "create", "--kubeconfig", servers[0].kubeconfig]);
  const c = await plugIn("node-a", 30);
  const d = await plugIn("node-b", 31);
  const nodes = await Promise.all([c, d].map((machine) => startNode(machine, line)));
  for (const node of nodes) await eventually(() => expect(node.enrollment().servers).toHaveLength(2));
  return { members, servers, nodes };
}
