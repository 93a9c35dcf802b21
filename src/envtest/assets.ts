// The folder of executables that envtest starts. They are shell scripts, so that `--help` need not start Node.
import { createHash } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Release } from "../model/release/release.ts";
import { shellQuoted } from "../wire/terminal-text.ts";
import { apiServerFlags } from "./apiserver-flags.ts";
import type { Extras } from "./apiserver-settings.ts";
import { etcdFlags } from "./etcd-flags.ts";
import type { FlagTable } from "./flags.ts";

export interface AssetOptions {
  /** The folder of Wherry's built programs. */
  readonly programs: string;
  readonly extras: Extras;
  readonly kubectl: string | undefined;
}

export interface Assets {
  /** The top of a layout like setup-envtest's, which kube-api-test reads. */
  readonly root: string;
  readonly folder: string;
}

function standInScript(name: string, version: string, flags: FlagTable, command: readonly string[]): string {
  const usage = [
    `Wherry's stand-in for ${name}. It takes these flags:`,
    ...Object.keys(flags)
      .sort()
      .map((flag) => `  --${flag}`),
  ];
  const [program = "", ...args] = command.map(shellQuoted);
  return `#!/bin/sh
case $1 in
  --help | -h) printf '%s\\n' ${usage.map(shellQuoted).join(" ")}; exit ;;
  --version) echo ${shellQuoted(version)}; exit ;;
esac
# Node parses every CA that it trusts before it can listen, so it is given none. Wherry reads them if it needs them.
unset NODE_EXTRA_CA_CERTS
export WHERRY_SSL_CERT_FILE="$SSL_CERT_FILE" SSL_CERT_FILE=/dev/null
exec ${shellQuoted(process.execPath)} --use-openssl-ca ${program} "$PPID" ${[...args, '"$@"'].join(" ")}
`;
}

/** Tests that run side by side may write the same file, so it appears whole or not at all. */
function writeExecutable(path: string, script: string): void {
  const temporary = `${path}.${process.pid}.tmp`;
  writeFileSync(temporary, script, { mode: 0o755 });
  renameSync(temporary, path);
}

/** Writes the executables into the user's cache. Each set of options has a folder of its own. */
export function writeAssets({ programs, extras, kubectl }: AssetOptions): Assets {
  const { gitVersion } = new Release({ minor: extras.minor });
  const scripts = {
    etcd: standInScript("etcd", "Wherry's stand-in for etcd", etcdFlags, [join(programs, "etcd.js")]),
    "kube-apiserver": standInScript("kube-apiserver", `Kubernetes ${gitVersion}`, apiServerFlags, [
      join(programs, "kube-apiserver.js"),
      JSON.stringify(extras),
    ]),
    ...(kubectl && { kubectl: `#!/bin/sh\nexec ${shellQuoted(kubectl)} "$@"\n` }),
  };
  const digest = createHash("sha256").update(JSON.stringify(scripts)).digest("hex").slice(0, 16);
  const root = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "wherry", "envtest", digest);
  const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const folder = join(root, "k8s", `${gitVersion.slice(1)}-${platform}`);
  mkdirSync(folder, { recursive: true });
  for (const [name, script] of Object.entries(scripts)) writeExecutable(join(folder, name), script);
  return { root, folder };
}
