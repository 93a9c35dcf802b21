import { statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, UserError } from "../../model/meta/errors.ts";
import { runProgram } from "../../node/programs.ts";
import { printable } from "../../wire/terminal-text.ts";
import type { HostFlags } from "../host-flags.ts";

/** CRI has no call that imports an image, so this runs containerd's own client, `ctr`. */
export async function loadImage(file: string, { criSocket }: Pick<HostFlags, "criSocket">): Promise<void> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new UserError(`${file} is not a file`);
  const args = ["--address", criSocket, "--namespace", "k8s.io", "images", "import", resolve(file)];
  const output = await runProgram("ctr", args).catch((cause) => {
    throw new UserError(`cannot load ${file}: ${messageOf(cause)}`, { cause });
  });
  if (!output.trim()) throw new UserError(`${file} names no image: save it by its tag, not by its id`);
  process.stdout.write(printable(output));
}
