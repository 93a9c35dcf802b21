// Follows a Flux object's `sourceRef`, and reads the ConfigMaps and Secrets that it takes values from.

import { posix } from "node:path";
import type { JsonObject } from "../../model/values/json.ts";
import { manifestTitleOf, namespaceOf, type RootManifest } from "../deployers/root.ts";
import { objectAt, objectsAt, textAt } from "../fields.ts";
import { UnavailableError } from "../render/programs.ts";
import { isCiphertext } from "../render/sops.ts";
import { digestOf } from "../render/workspace.ts";
import { branchAt } from "../repository/locator.ts";
import type { UnseenInput } from "../repository/source.ts";
import type { DeclarationContext } from "./context.ts";
import { isIgnoredByFlux } from "./flux-ignore.ts";

/** Looks objects up for one declaration, and keeps those that it found. */
export class FluxReferences {
  readonly found: RootManifest[] = [];
  readonly unseen: UnseenInput[] = [];
  readonly #context: DeclarationContext;
  readonly #namespace: string | undefined;

  constructor(declaration: RootManifest, context: DeclarationContext) {
    this.#context = context;
    this.#namespace = namespaceOf(declaration);
  }

  /** Changes when an object that was found does. */
  get digest(): string {
    return digestOf(this.found.map(({ object: { spec, data, stringData } }) => [spec, data, stringData]));
  }

  find(reference: JsonObject): RootManifest | undefined {
    const [kind = "", name = "", namespace = this.#namespace] = ["kind", "name", "namespace"].map((key) =>
      textAt(reference, key),
    );
    const manifest = this.#context.find(kind, namespace, name);
    if (manifest) this.found.push(manifest);
    return manifest;
  }

  /** The data of a ConfigMap or a Secret. Undefined if the repository lacks it, or holds it encrypted. */
  dataOf(reference: JsonObject): Map<string, string> | undefined {
    const manifest = this.find(reference);
    if (!manifest) return undefined;
    const entriesOf = (field: string) =>
      Object.entries(objectAt(manifest.object, field)).map(([key, value]) => [key, String(value ?? "")] as const);
    const decoded = (text: string) =>
      manifest.object.kind === "Secret" ? Buffer.from(text, "base64").toString() : text;
    const data = new Map([
      ...entriesOf("data").map(([key, text]) => [key, decoded(text)] as const),
      ...entriesOf("stringData"),
    ]);
    if (!manifest.isEncrypted && ![...data.values()].some(isCiphertext)) return data;
    const title = `the encrypted values of ${manifestTitleOf(manifest)}`;
    this.unseen.push({ title, manifest, digest: digestOf(title, [...data]) });
    return undefined;
  }

  /** The folder that a path in a source names. */
  folderOf(sourceRef: JsonObject, path: string): string {
    if (sourceRef.kind === "ExternalArtifact") return this.#folderInArtifact(sourceRef, path);
    const manifest = this.find(sourceRef);
    const spec = objectAt(manifest?.object, "spec");
    if (manifest?.object.kind === "GitRepository") {
      const branch = textAt(spec, "ref", "name") ?? textAt(spec, "ref", "branch");
      this.unseen.push(branchAt(manifest, textAt(spec, "url"), branch));
    }
    const { locator } = this.#context;
    if (sourceRef.name === "flux-system") return locator.locate({ url: undefined, path });
    const url = textAt(spec, "url") ?? `the ${sourceRef.kind} ${sourceRef.name}`;
    const revision = ["commit", "semver", "tag", "name"].map((key) => textAt(spec, "ref", key)).find(Boolean);
    return locator.locate({ url, path, revision });
  }

  /** Tells whether a source holds a file of the repository. */
  packedFilesOf(sourceRef: JsonObject): (file: string) => boolean {
    const { tree, locator } = this.#context;
    const patterns = textAt(this.find(sourceRef)?.object, "spec", "ignore");
    return (file) => !isIgnoredByFlux(tree, file, locator.top, patterns);
  }

  /** An ArtifactGenerator copies folders of its sources into an artifact. This finds where a path was copied from. */
  #folderInArtifact({ name }: JsonObject, path: string): string {
    for (const { object } of this.#context.all("ArtifactGenerator")) {
      const artifacts = objectsAt(object, "spec", "artifacts").filter((artifact) => artifact.name === name);
      for (const copy of artifacts.flatMap((artifact) => objectsAt(artifact, "copy")).reverse()) {
        const [, alias, from = ""] = /^@([^/]+)\/([^*]*)(\*\*)?$/.exec(textAt(copy, "from") ?? "") ?? [];
        const below = posix.relative(textAt(copy, "to")?.replace("@artifact", "/") ?? "/", posix.join("/", path));
        const source = objectsAt(object, "spec", "sources").find((each) => each.alias === alias);
        if (source && source.kind !== "ExternalArtifact" && !below.startsWith(".."))
          return this.folderOf(source, posix.join(from, below));
      }
    }
    throw new UnavailableError(`its files are in the ExternalArtifact ${name}`);
  }
}
