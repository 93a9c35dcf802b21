// Images made of the host's static busybox, and a registry on loopback that serves them.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addBusybox, blobs, imageOf, layerOf, serveRegistry, tar } from "./registry.ts";

const PORT = 22_050;
export const REGISTRY = `127.0.0.1:${PORT}`;
export const LOGIN = btoa("reader:sesame");

/** Every repository has the tags v1 and v2, which differ in $VERSION. The one named `private` needs a login. */
export async function serveImages(folder, host = "127.0.0.1") {
  addBusybox(join(folder, "layer"));
  const layer = layerOf(join(folder, "layer"));
  const versionOf = (version) =>
    imageOf([layer], {
      Env: ["PATH=/bin", `VERSION=${version}`],
      Cmd: ["sh", "-c", "trap exit TERM; sleep 3600 & wait"],
    });
  const tags = { v1: versionOf("v1"), v2: versionOf("v2") };
  const loginOf = (repository) => (repository === "private" ? LOGIN : undefined);
  (await serveRegistry({ host, port: PORT, find: (_, tag) => tags[tag], loginOf })).unref();

  /** Writes an archive of an image that the registry has no tag for. */
  return function archive(name) {
    const layout = join(folder, "layout");
    const manifests = [{ ...versionOf("loaded"), annotations: { "io.containerd.image.name": name } }];
    mkdirSync(join(layout, "blobs/sha256"), { recursive: true });
    for (const [digest, bytes] of blobs) writeFileSync(join(layout, "blobs", digest.replace(":", "/")), bytes);
    writeFileSync(join(layout, "index.json"), JSON.stringify({ schemaVersion: 2, manifests }));
    writeFileSync(join(layout, "oci-layout"), JSON.stringify({ imageLayoutVersion: "1.0.0" }));
    writeFileSync(`${layout}.tar`, tar(layout));
    return `${layout}.tar`;
  };
}
