// Serves stand-ins for the suite's images until it is stopped. They are made of the suite's own programs and the host's.
// Usage: images.ts FOLDER, with PROGRAMS and SOURCE as main.ts sets them
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { addBusybox, imageOf, layerOf, serveRegistry } from "../containers/registry.ts";

const { PROGRAMS, SOURCE } = process.env;
const draft = join(process.argv[2], "layer");

function inDraft(path) {
  mkdirSync(dirname(join(draft, path)), { recursive: true });
  return join(draft, path);
}

function layer(fill) {
  mkdirSync(draft, { recursive: true });
  fill();
  const made = layerOf(draft);
  rmSync(draft, { recursive: true });
  return made;
}

const write = (path, text, mode = 0o644) => writeFileSync(inDraft(path), text, { mode });
const copy = (from, path) => copyFileSync(from, inDraft(path));

/** Copies a program from the path, with the libraries that it loads. */
function addHostProgram(name, path = `/usr/bin/${name}`) {
  const program = execFileSync("which", [name], { encoding: "utf8" }).trim();
  copy(program, path);
  const libraries = execFileSync("sh", ["-c", 'ldd "$0" || true', program], { encoding: "utf8" }).match(/\/\S+/g);
  for (const library of libraries ?? []) copy(library, library);
}

/** Debian patches busybox's shell to drop variables with unusual names, which the original passes on, as bash does. */
const shell = `#!/bin/bash
while read -rd '' variable; do [[ $variable =~ ^[A-Za-z_][A-Za-z0-9_]*= ]] || exec bash "$@"; done </proc/self/environ
exec -a "$0" /bin/busybox "$@"
`;

const base = layer(() => {
  addBusybox(draft);
  addHostProgram("bash", "/bin/bash");
  rmSync(inDraft("/bin/sh"));
  write("/bin/sh", shell, 0o755);
  chmodSync(join(draft, "tmp"), 0o1777);
  write("/etc/passwd", "root:x:0:0::/root:/bin/sh\nuser-defined-in-image:x:1000:1000::/:/bin/sh\n");
  write(
    "/etc/group",
    "root:x:0:\nuser-defined-in-image:x:1000:\ngroup-defined-in-image:x:50000:user-defined-in-image\n",
  );
  write("/pause", "#!/bin/ash\ntrap exit TERM INT\nsleep inf &\nwait\n", 0o755);
});
const networkTools = layer(() => {
  for (const name of ["curl", "dig", "getent", "nc", "ip", "ss"]) addHostProgram(name);
  // Busybox's shell would prefer its own `nc`, which has no UDP, to the one on the path.
  symlinkSync("bash", inDraft("/bin/sh"));
});
const agnhost = layer(() => {
  copy(join(PROGRAMS, "agnhost"), "/agnhost");
  symlinkSync("agnhost", inDraft("/agnhost-2"));
  mkdirSync(inDraft("/uploads"));
  for (const name of ["localhost.crt", "localhost.key"]) copy(join(SOURCE, "test/images/agnhost/porter", name), name);
});
const pages = layer(() =>
  write("/usr/local/apache2/htdocs/index.html", "<html><body><h1>It works!</h1></body></html>\n"),
);

const image = (layers, settings) =>
  imageOf([base, ...layers], { Env: ["PATH=/usr/local/bin:/usr/bin:/bin"], Cmd: ["sh"], ...settings });
const agnhostWith = (layers, command) =>
  image([networkTools, agnhost, ...layers], { Entrypoint: ["/agnhost"], Cmd: [command] });
const webServerOf = (name) =>
  agnhostWith(
    [layer(() => cpSync(join(SOURCE, "test/images", name, "html"), draft, { recursive: true }))],
    "test-webserver",
  );
const httpd = (tag) =>
  image([pages], {
    Labels: { tag },
    Cmd: ["ash", "-c", "trap exit TERM; httpd -f -h /usr/local/apache2/htdocs & wait"],
  });
const nonewprivs = layer(() => {
  copy(join(PROGRAMS, "nonewprivs"), "/usr/local/bin/nnp");
  chmodSync(inDraft("/usr/local/bin/nnp"), 0o6755);
});

const images = {
  agnhost: agnhostWith([], "pause"),
  busybox: image([]),
  etcd: image([layer(() => addHostProgram("etcd", "/usr/local/bin/etcd"))]),
  "jessie-dnsutils": image([networkTools]),
  kitten: webServerOf("kitten"),
  nautilus: webServerOf("nautilus"),
  nonewprivs: image([nonewprivs], { Cmd: ["nnp"] }),
  nonroot: image([], { User: "1234" }),
  pause: image([], { Entrypoint: ["/pause"], Cmd: [], User: "65535:65535" }),
  "sample-apiserver": image([layer(() => copy(join(PROGRAMS, "sample-apiserver"), "/sample-apiserver"))], {
    Entrypoint: ["/sample-apiserver"],
    Cmd: [],
  }),
};

/** Rollouts go from one tag of a web server to another, and some name a tag that must not exist. */
function find(repository, tag) {
  const name = repository.split("/").at(-1);
  return ["httpd", "nginx"].includes(name) && /^\d/.test(tag) ? httpd(tag) : images[name];
}

await serveRegistry({ host: "192.0.2.1", port: 5000, find });
