import { readdir, readFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { rootCertificates } from "node:tls";

async function filesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
}

/**
 * Returns the CAs to trust when a kubeconfig names none, or undefined for Node's own. As for kubectl, SSL_CERT_FILE and
 * SSL_CERT_DIR each replace one of the system's two sources, and a path that cannot be read is skipped.
 */
export async function systemRoots(): Promise<string | undefined> {
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: folders } = process.env;
  if (!file && !folders) return undefined;
  const listed = await Promise.all((folders?.split(delimiter) ?? []).map(filesIn));
  const paths = [...(file ? [file] : []), ...listed.flat()];
  const bundles = await Promise.all(paths.map((path) => readFile(path, "utf8").catch(() => "")));
  return [...new Set(bundles), ...(file && folders ? [] : rootCertificates)].join("\n");
}
