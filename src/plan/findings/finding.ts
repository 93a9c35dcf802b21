import type { Manifest } from "../../manifests/index.ts";
import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import { type Finding, severities } from "../report/report.ts";

/** A field of a manifest. The line is that of its nearest parent, if the manifest lacks it. */
export interface Place {
  readonly manifest: Pick<Manifest, "file" | "lineOf">;
  readonly path: Path;
}

export function finding(code: Finding["code"], { manifest, path }: Place, message: string, remedy: string): Finding {
  const field = formatPath(path);
  const line = manifest.lineOf(path);
  return { code, severity: severities[code], message, remedy, field, file: manifest.file, line };
}
