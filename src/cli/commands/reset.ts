import { resetHost } from "../../node/host/reset.ts";
import { realClock } from "../../time/real-clock.ts";
import type { HostFlags } from "../host-flags.ts";
import { requireContainerHost } from "./doctor.ts";

export async function reset(flags: HostFlags): Promise<void> {
  await requireContainerHost(flags);
  const count = await resetHost(flags, realClock);
  const pods = `${count} ${count === 1 ? "pod" : "pods"}`;
  process.stdout.write(
    `Removed ${pods}. No bridge or rule of Wherry's is left. Objects, images and the data of claims are kept.\n`,
  );
}
