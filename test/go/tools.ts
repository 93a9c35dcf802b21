import { execFileSync } from "node:child_process";
import { delimiter, resolve } from "node:path";

export const ISOLATED = resolve("test/go/isolated");
/** Test programs, and the output of their last runs. */
export const WORK = resolve("node_modules/.cache/wherry/go");

export const output = (program: string, args: string[], options = {}) =>
  execFileSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], ...options }).trim();

/** The folders of assets for envtest. Both have upstream's kubectl. */
export function assetFolders() {
  const upstream = output("test/reference/cluster", ["install"]);
  const env = { ...process.env, XDG_CACHE_HOME: WORK, PATH: upstream + delimiter + process.env.PATH };
  return { upstream, wherry: output(process.execPath, ["dist/wherry.js", "envtest"], { env }) };
}
