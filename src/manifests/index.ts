// Reads users' manifests. Every command and the library use this reader.
export { findValueMistake } from "./check.ts";
export { type Manifest, ManifestError } from "./manifest.ts";
export { parseManifests } from "./parse.ts";
export { readManifests, readText } from "./read.ts";
