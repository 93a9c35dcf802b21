// Downloads charts with the user's helm. A chart of an exact version is kept in the user's cache folder.

import { existsSync } from "node:fs";
import { copyFile, mkdir, readdir, rename } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import validVersion from "semver/functions/valid.js";
import { messageOf, UserError } from "../../model/meta/errors.ts";
import { MissingProgramError, outputOf, UnavailableError } from "./programs.ts";
import { digestOf, type Workspace } from "./workspace.ts";

const DOWNLOAD_MS_MAX = 120_000;

export interface RemoteChart {
  /** The URL of a chart repository, or of the folder in a registry that holds the chart. */
  readonly repository: string;
  readonly name: string;
  /** A version, a range of versions, or a digest. Without it the latest version is taken. */
  readonly version?: string | undefined;
  readonly isPlainHttp?: boolean | undefined;
}

export const describeChart = ({ name, version }: RemoteChart) => [name, version].filter(Boolean).join(" ");

/** Runs helm without its plugins, because a URL in a pull request could otherwise choose one to run. */
export function helm(workspace: Workspace, args: readonly string[], options: Parameters<typeof outputOf>[2]) {
  const HELM_PLUGINS = workspace.once("folder", "no plugins", () => workspace.newFolder());
  return outputOf("helm", args, { ...options, env: { ...options.env, HELM_PLUGINS } });
}

const isDigest = (version = "") => version.startsWith("sha256:");

function pullArgumentsOf({ repository, name, version, isPlainHttp }: RemoteChart): string[] {
  const url = URL.canParse(repository) ? new URL(repository) : undefined;
  const ofVersion = version && !isDigest(version) ? [`--version=${version}`] : [];
  if (url?.protocol === "http:" || url?.protocol === "https:")
    return [...ofVersion, `--repo=${repository}`, "--", name];
  if (url?.protocol !== "oci:")
    throw new UnavailableError(`cannot download the chart ${name}: ${repository} is not an http, https or oci URL`);
  // A registry on this machine has no certificate, and container tools take it to speak plain HTTP.
  const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  const reference = `${repository.replace(/\/$/, "")}/${name}${isDigest(version) ? `@${version}` : ""}`;
  return [...ofVersion, ...(isPlainHttp || isLocal ? ["--plain-http"] : []), "--", reference];
}

async function download(workspace: Workspace, chart: RemoteChart): Promise<string> {
  const folder = workspace.newFolder();
  const args = ["pull", `--destination=${folder}`, ...pullArgumentsOf(chart)];
  const purpose = `download the chart ${describeChart(chart)}`;
  await helm(workspace, args, { purpose, timeoutMs: DOWNLOAD_MS_MAX }).catch((cause) => {
    throw cause instanceof UserError && !(cause instanceof MissingProgramError)
      ? new UnavailableError(messageOf(cause), { cause })
      : cause;
  });
  const [archive = ""] = await readdir(folder);
  return join(folder, archive);
}

/** Another plan may be reading the cache, so the archive appears there in one step. */
async function keep(archive: string, cached: string): Promise<void> {
  const partial = `${cached}.${process.pid}`;
  await mkdir(dirname(cached), { recursive: true, mode: 0o700 });
  await copyFile(archive, partial);
  await rename(partial, cached);
}

/** The path of the chart's archive. A range of versions is resolved once, so that both ends get the same one. */
export function archiveOf(workspace: Workspace, chart: RemoteChart): Promise<string> {
  const { repository, name, version } = chart;
  const key = digestOf(repository.replace(/\/$/, ""), name, version);
  return workspace.once("download", key, async () => {
    if (!isDigest(version) && !validVersion(version)) return download(workspace, chart);
    const cacheHome = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
    const cached = join(cacheHome, "wherry", "charts", `${key}.tgz`);
    if (existsSync(cached)) return cached;
    const archive = await download(workspace, chart);
    // A cache that cannot be written only costs the next plan a download.
    await keep(archive, cached).catch(() => {});
    return archive;
  });
}
