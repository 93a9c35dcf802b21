// An OCI registry that serves images made of folders.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json";

/** Layers, configurations and manifests, by digest. */
export const blobs = new Map();

export const tar = (folder) => execFileSync("tar", ["-C", folder, "-c", "."], { maxBuffer: 2 ** 30 });

function blob(mediaType, content) {
  const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
  const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
  blobs.set(digest, bytes);
  return { mediaType, digest, size: bytes.length };
}

export const layerOf = (folder) => blob("application/vnd.oci.image.layer.v1.tar", tar(folder));

/** Gives the descriptor of the image's manifest. */
export function imageOf(layers, settings) {
  const config = blob("application/vnd.oci.image.config.v1+json", {
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    os: "linux",
    config: settings,
    rootfs: { type: "layers", diff_ids: layers.map(({ digest }) => digest) },
  });
  return blob(MANIFEST_TYPE, { schemaVersion: 2, mediaType: MANIFEST_TYPE, config, layers });
}

/** Puts the host's static busybox, with a link for each of its programs, in the folder's `bin`. */
export function addBusybox(folder) {
  for (const name of ["bin", "tmp"]) mkdirSync(join(folder, name), { recursive: true });
  copyFileSync("/bin/busybox", join(folder, "bin/busybox"));
  const programs = execFileSync("/bin/busybox", ["--list"]).toString().trim().split("\n");
  for (const name of programs) if (name !== "busybox") symlinkSync("busybox", join(folder, "bin", name));
}

/** `find` gives the image for a repository and a tag. `loginOf` gives the Basic credentials that a repository needs. */
export async function serveRegistry({ host, port, find, loginOf = (_repository) => undefined }) {
  const server = createServer(({ url, headers }, response) => {
    const [, repository = "", reference = ""] = /^\/v2\/(.*)\/(?:manifests|blobs)\/([^?]*)/.exec(url) ?? [];
    const login = loginOf(repository);
    if (login && headers.authorization !== `Basic ${login}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="test"' }).end();
    const digest = blobs.has(reference) ? reference : find(repository, reference)?.digest;
    const bytes = blobs.get(digest);
    if (!bytes) return response.writeHead(404).end();
    response.writeHead(200, {
      "content-type": MANIFEST_TYPE,
      "content-length": bytes.length,
      "docker-content-digest": digest,
    });
    response.end(bytes);
  });
  await once(server.listen(port, host), "listening");
  return server;
}
