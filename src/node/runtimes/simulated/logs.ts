import type { Informers } from "../../../informers/view.ts";
import { pods } from "../../../model/generated/resources.ts";
import type { ContainerState, Pod } from "../../../model/generated/types.ts";
import type { LogLine, LogRequest } from "../../../model/interfaces/node-gateway.ts";
import { containerStatusesOf } from "../../../model/kinds/pods.ts";
import { timeOf } from "../../../model/values/time.ts";

function stateOf(pod: Pod | undefined, { container, previous }: LogRequest): { image: string; state: ContainerState } {
  const status = pod && containerStatusesOf(pod).find(({ name }) => name === container);
  const state = previous || status?.state.waiting ? status?.lastState : status?.state;
  return { image: status?.image ?? "", state: state ?? {} };
}

function exitLine({ terminated }: ContainerState): LogLine[] {
  return terminated
    ? [{ atMs: timeOf(terminated.finishedAt), text: `[simulated] exited with code ${terminated.exitCode}` }]
    : [];
}

/** The log of a simulated container: the lines that its behaviour states, or else lines that describe its status. */
export function simulatedLog(informers: Informers, pod: Pod, request: LogRequest, stated?: readonly string[]) {
  const { image, state } = stateOf(pod, request);
  const text = `[simulated] started ${request.container} from ${image}; nothing really runs on ${pod.spec.nodeName}`;
  const atMs = timeOf((state.running ?? state.terminated)?.startedAt);
  const lines = stated?.map((text) => ({ atMs, text })) ?? [{ atMs, text }, ...exitLine(state)];

  async function* follow(signal: AbortSignal): AsyncIterable<LogLine> {
    if (!state.running || signal.aborted) return;
    const last = await new Promise<ContainerState>((resolve) => {
      let unsubscribe = () => {};
      const finish = (ended: ContainerState) => {
        queueMicrotask(() => unsubscribe());
        resolve(ended);
      };
      signal.addEventListener("abort", () => finish({}));
      if (informers.get(pods, pod.metadata)?.metadata.uid !== pod.metadata.uid) return finish({});
      unsubscribe = informers.of(pods).subscribe(({ object, next }) => {
        if (object.metadata.uid !== pod.metadata.uid) return;
        const now = stateOf(object, request).state;
        if (now.running?.startedAt === state.running?.startedAt && next) return;
        finish(now.running ? stateOf(object, { ...request, previous: true }).state : now);
      });
    });
    if (!stated) yield* exitLine(last);
  }
  return { lines, follow };
}
