// A chart repository and a registry on loopback, which serve the same archives.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { scratchFolder } from "../../support/folders.ts";
import { writeFiles } from "../../support/repository.ts";

const digestOf = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

function archiveOf(name, version, files) {
  const folder = scratchFolder();
  writeFiles(`${folder}/${name}`, { "Chart.yaml": { apiVersion: "v2", name, version }, ...files });
  return execFileSync("tar", ["-czf", "-", "-C", folder, name]);
}

/** Serves one chart. `versions` has the files of each version. */
export async function serveChart(name, versions) {
  const bodies = new Map();
  const entries = Object.entries(versions).map(([version, files]) => {
    const archive = archiveOf(name, version, files);
    const config = Buffer.from(JSON.stringify({ apiVersion: "v2", name, version }));
    const described = (bytes, type) => ({
      mediaType: `application/vnd.cncf.helm.${type}`,
      digest: digestOf(bytes),
      size: bytes.length,
    });
    const layers = [described(archive, "chart.content.v1.tar+gzip")];
    const manifest = Buffer.from(
      JSON.stringify({ schemaVersion: 2, config: described(config, "config.v1+json"), layers }),
    );
    for (const reference of [version, digestOf(manifest)])
      bodies.set(`/v2/charts/${name}/manifests/${reference}`, manifest);
    for (const blob of [archive, config]) bodies.set(`/v2/charts/${name}/blobs/${digestOf(blob)}`, blob);
    bodies.set(`/${name}-${version}.tgz`, archive);
    return { apiVersion: "v2", name, version, urls: [`${name}-${version}.tgz`] };
  });
  bodies.set("/index.yaml", Buffer.from(JSON.stringify({ apiVersion: "v1", entries: { [name]: entries } })));
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const body = bodies.get(url);
    const type = url.includes("/manifests/")
      ? "application/vnd.oci.image.manifest.v1+json"
      : "application/octet-stream";
    const headers = body && {
      "content-type": type,
      "content-length": body.length,
      "docker-content-digest": digestOf(body),
    };
    response.writeHead(body ? 200 : 404, headers).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  const host = `127.0.0.1:${server.address().port}`;
  return { requests, url: `http://${host}`, registry: `${host}/charts` };
}
