import { repeat } from "../../repeat.ts";
import type { CriContext } from "./context.ts";

const CHECK_MS = 2_000;
const ANSWER_TIMEOUT_MS = 10_000;
/** As for a kubelet, a runtime that only restarts does not make its node unready. */
const DOWN_AFTER_MS = 30_000;

/** Gives a function that says why the runtime cannot run pods, if it cannot. */
export function watchRuntimeHealth(context: CriContext, onChange: () => void): () => string | undefined {
  const { cri, clock } = context;
  let lastReadyMs = clock.now();
  let fault: string | undefined;
  const set = (next: string | undefined) => {
    if (next === fault) return;
    fault = next;
    onChange();
  };
  repeat(context, "checking the container runtime", CHECK_MS, async () => {
    const answer = await cri.call("Status", {}, ANSWER_TIMEOUT_MS).catch(() => undefined);
    const conditionOf = (type: string) => answer?.status?.conditions.find((each) => each.type === type);
    if (!conditionOf("RuntimeReady")?.status) {
      if (clock.now() - lastReadyMs >= DOWN_AFTER_MS) set("container runtime is down");
      return;
    }
    lastReadyMs = clock.now();
    const { status = true, reason, message } = conditionOf("NetworkReady") ?? {};
    set(
      status
        ? undefined
        : `container runtime network not ready: NetworkReady=false reason:${reason} message:${message}`,
    );
  });
  return () => fault;
}
