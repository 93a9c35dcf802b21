// A project as Kubebuilder scaffolds it, with a controller and with webhooks for defaults, validation and conversion.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { output, WORK } from "./tools.ts";

const TOOLS = "test/go/kubebuilder";
export const PROJECT = join(WORK, "kubebuilder/project");

const FRIGATE = "--group ships --kind Frigate --make=false";
const commands = [
  "init --domain example.com --repo example.com/fleet --license none",
  `create api ${FRIGATE} --version v1 --resource --controller`,
  `create api ${FRIGATE} --version v2 --resource --controller=false`,
  `create webhook ${FRIGATE} --version v1 --defaulting --programmatic-validation --conversion --spoke v2`,
];

/** The scaffolded webhooks do nothing. Each of these takes the place of a TODO, as an author's code would. */
const logic = {
  "internal/webhook/v1/frigate_webhook.go": {
    "fill in your defaulting logic.": 'if obj.Spec.Foo == nil { obj.Spec.Foo = new("default") }',
    "fill in your validation logic upon object creation.":
      'if *obj.Spec.Foo == "old" { return admission.Warnings{"foo is old"}, nil }',
    "fill in your validation logic upon object update.":
      'if *oldObj.Spec.Foo == "fixed" && *newObj.Spec.Foo != "fixed" { return nil, errors.New("foo is fixed") }',
  },
  "api/v2/frigate_conversion.go": {
    "Implement conversion logic from v2 to v1":
      "if src.Spec.Foo != nil { dst.Spec.Foo = new(strings.ToLower(*src.Spec.Foo)) }",
    "Implement conversion logic from v1 to v2":
      "if src.Spec.Foo != nil { dst.Spec.Foo = new(strings.ToUpper(*src.Spec.Foo)) }",
  },
};
const imports = { "internal/webhook/v1/frigate_webhook.go": "errors", "api/v2/frigate_conversion.go": "strings" };

function fillIn(file: string): void {
  const path = join(PROJECT, file);
  let source = readFileSync(path, "utf8").replace("import (", `import (\n"${imports[file]}"`);
  for (const [todo, code] of Object.entries<string>(logic[file])) {
    if (!source.includes(`// TODO(user): ${todo}`)) throw new Error(`the scaffold's ${file} has no TODO "${todo}"`);
    source = source.replace(`// TODO(user): ${todo}`, code);
  }
  writeFileSync(path, source);
}

let isScaffolded = false;

/** Makes the project anew, once in a run. Kubebuilder fetches the project's modules. */
export function scaffold(): void {
  if (isScaffolded) return;
  rmSync(PROJECT, { recursive: true, force: true });
  mkdirSync(PROJECT, { recursive: true });
  const run = (tool: string, line: string) =>
    output(output("go", ["tool", "-n", tool], { cwd: TOOLS }), line.split(" "), { cwd: PROJECT, stdio: "pipe" });
  for (const command of commands) run("kubebuilder", command);
  for (const file of Object.keys(logic)) fillIn(file);
  copyFileSync(join(TOOLS, "testdata/calls_test.go"), join(PROJECT, "internal/webhook/v1/calls_test.go"));
  // What the Makefile's `generate` and `manifests` do, without their download of controller-gen.
  run("controller-gen", "object paths=./...");
  run(
    "controller-gen",
    "rbac:roleName=manager-role crd webhook paths=./... output:crd:artifacts:config=config/crd/bases",
  );
  isScaffolded = true;
}
