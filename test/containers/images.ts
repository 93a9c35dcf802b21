// Images made of the host's static busybox, and a registry on loopback that serves them.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

export const REGISTRY = "127.0.0.1:22050";
export const LOGIN = btoa("reader:sesame");
const MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json";

const blobs = new Map();
const tar = (folder) => execFileSync("tar", ["-C", folder, "-c", "."], { maxBuffer: 2 ** 26 });

function blob(mediaType, content) {
  const bytes = Buffer.from(Buffer.isBuffer(content) ? content : JSON.stringify(content));
  const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
  blobs.set(digest, bytes);
  return { mediaType, digest, size: bytes.length };
}

function busyboxLayer(folder) {
  for (const name of ["bin", "tmp"]) mkdirSync(join(folder, name), { recursive: true });
  copyFileSync("/bin/busybox", join(folder, "bin/busybox"));
  const programs = execFileSync("/bin/busybox", ["--list"]).toString().trim().split("\n");
  for (const name of programs) if (name !== "busybox") symlinkSync("busybox", join(folder, "bin", name));
  return blob("application/vnd.oci.image.layer.v1.tar", tar(folder));
}

/** Every repository has the tags v1 and v2, which differ in $VERSION. The one named `private` needs a login. */
export async function serveImages(folder, host = "127.0.0.1") {
  const layer = busyboxLayer(join(folder, "layer"));
  const imageOf = (version) => {
    const config = blob("application/vnd.oci.image.config.v1+json", {
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      os: "linux",
      config: { Env: ["PATH=/bin", `VERSION=${version}`], Cmd: ["sh", "-c", "trap exit TERM; sleep 3600 & wait"] },
      rootfs: { type: "layers", diff_ids: [layer.digest] },
    });
    return blob(MANIFEST_TYPE, { schemaVersion: 2, mediaType: MANIFEST_TYPE, config, layers: [layer] });
  };
  const tags = { v1: imageOf("v1").digest, v2: imageOf("v2").digest };
  const server = createServer(({ url, headers }, response) => {
    if (url.startsWith("/v2/private/") && headers.authorization !== `Basic ${LOGIN}`) {
      return response.writeHead(401, { "www-authenticate": 'Basic realm="test"' }).end();
    }
    const reference = url.split("?")[0].split("/").at(-1);
    const digest = tags[reference] ?? reference;
    const bytes = blobs.get(digest);
    if (!bytes) return response.writeHead(404).end();
    response.writeHead(200, {
      "content-type": MANIFEST_TYPE,
      "content-length": bytes.length,
      "docker-content-digest": digest,
    });
    response.end(bytes);
  });
  await once(server.listen(Number(REGISTRY.split(":")[1]), host).unref(), "listening");

  /** Writes an archive of an image that the registry has no tag for. */
  return function archive(name) {
    const layout = join(folder, "layout");
    const manifests = [{ ...imageOf("loaded"), annotations: { "io.containerd.image.name": name } }];
    mkdirSync(join(layout, "blobs/sha256"), { recursive: true });
    for (const [digest, bytes] of blobs) writeFileSync(join(layout, "blobs", digest.replace(":", "/")), bytes);
    writeFileSync(join(layout, "index.json"), JSON.stringify({ schemaVersion: 2, manifests }));
    writeFileSync(join(layout, "oci-layout"), JSON.stringify({ imageLayoutVersion: "1.0.0" }));
    writeFileSync(`${layout}.tar`, tar(layout));
    return `${layout}.tar`;
  };
}
