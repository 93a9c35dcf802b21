// Reads the corpus of real manifests and charts. They are other people's work, so they stay outside the project.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { toolsFolder } from "../../support/reference.ts";
import { kindOf, parseObjects } from "./trials.ts";

const folder = process.env.WHERRY_CORPUS ?? join(import.meta.dirname, "../../../../shared/corpus");

export const hasCorpus = existsSync(folder);

const filesIn = (name: string, pattern: RegExp) =>
  readdirSync(join(folder, name), { recursive: true, encoding: "utf8" })
    .filter((file) => pattern.test(file))
    .sort()
    .map((file) => join(folder, name, file));

/** Returns the corpus's objects of built-in kinds. */
export function readCorpus() {
  const helm = join(toolsFolder(), "helm");
  const texts = [
    ...filesIn("current", /\.(ya?ml|json)$/).map((file) => readFileSync(file, "utf8")),
    ...filesIn("charts-current", /Chart\.yaml$/).map((file) =>
      execFileSync(helm, ["template", "release", dirname(file), "--kube-version", "1.34.0"], { encoding: "utf8" }),
    ),
  ];
  const objects = texts.flatMap(parseObjects).flatMap((object) => object.items ?? object);
  return objects.filter((object) => object.metadata?.name && kindOf(object));
}
