// Upstream's programs: kubectl, Helm, and the reference cluster itself.
import { execFileSync } from "node:child_process";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";

export const referenceScript = join(import.meta.dirname, "../reference/cluster");

/** Installs a set of programs if need be, and gives their folder. */
export const toolsFolder = (set = "1.34") => execFileSync(referenceScript, ["install", set]).toString().trim();

export const withTools = (env = {}) => ({ env: { PATH: toolsFolder() + delimiter + process.env.PATH, ...env } });

const listenOn = (port: number) =>
  new Promise<number | undefined>((resolve) => {
    const server = createServer().on("error", () => resolve(undefined));
    server.listen(port, "127.0.0.1", () => {
      const bound = (server.address() as AddressInfo).port;
      server.close(() => resolve(bound));
    });
  });

/** The reference takes the next two ports as well, for etcd. */
export async function freePorts(): Promise<number> {
  for (;;) {
    const port = await listenOn(0);
    if (port && (await listenOn(port + 1)) && (await listenOn(port + 2))) return port;
  }
}
