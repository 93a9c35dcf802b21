// Upstream's programs: kubectl, Helm, and the reference cluster itself.
import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { parseKubeVersion } from "../../src/model/release/release.ts";
import { parseSwitches } from "../../src/model/release/switches.ts";

export const referenceScript = join(import.meta.dirname, "../reference/cluster");

/** The release that tests compare with its own server, and the gates that both get. */
const { KUBE_VERSION = "1.34", FEATURE_GATES } = process.env;
export const testedRelease = {
  minor: parseKubeVersion(KUBE_VERSION),
  featureGates: parseSwitches(FEATURE_GATES?.split(",") ?? []),
};
const gateFlags = FEATURE_GATES ? ["--feature-gates", FEATURE_GATES] : [];
export const referenceFlags = ["--version", KUBE_VERSION, ...gateFlags];
export const wherryFlags = ["--kube-version", KUBE_VERSION, ...gateFlags];

/** Installs a set of programs if need be, and gives their folder. */
export const toolsFolder = (set = "1.34") => execFileSync(referenceScript, ["install", set]).toString().trim();

export const withTools = (env = {}) => ({ env: { PATH: toolsFolder() + delimiter + process.env.PATH, ...env } });

const isFree = (port: number) =>
  new Promise<boolean>((resolve) => {
    const server = createServer().on("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });

/**
 * The reference takes the next two ports as well, for etcd. They are below those that the system hands out, so that no
 * other test's socket takes one before the reference has started.
 */
export async function freePorts(): Promise<number> {
  for (;;) {
    const port = randomInt(24_000, 32_000);
    if ((await isFree(port)) && (await isFree(port + 1)) && (await isFree(port + 2))) return port;
  }
}
