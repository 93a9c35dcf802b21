import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/folders.ts";
import { kubeconfigFileAt } from "./kubeconfig-file.ts";

test("an unchanged kubeconfig is not written again, unless others can read it", () => {
  const path = join(scratchFolder(), "kubeconfig");
  const write = () => {
    kubeconfigFileAt(path).write("server: a\nuser: wherry-admin\n");
    return statSync(path);
  };
  const first = write();
  expect(write().ino).toBe(first.ino);
  chmodSync(path, 0o644);
  expect(write().mode & 0o077).toBe(0);
});
