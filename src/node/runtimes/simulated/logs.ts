import type { Informers } from "../../../informers/view.ts";
import { pods } from "../../../model/generated/resources.ts";
import type { ContainerState, Pod } from "../../../model/generated/types.ts";
import type { Log, LogRequest } from "../../../model/interfaces/node-gateway.ts";
import { containerStatusesOf } from "../../../model/kinds/pods.ts";
import { timeOf } from "../../../model/values/time.ts";

interface LogLine {
  readonly atMs: number;
  readonly text: string;
}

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

/** The state in which the container's run ends. It is empty if the pod or the reader goes first. */
function endOfRun(informers: Informers, pod: Pod, request: LogRequest, signal: AbortSignal): Promise<ContainerState> {
  const { running } = stateOf(pod, request).state;
  return new Promise((resolve) => {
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
      if (now.running?.startedAt === running?.startedAt && next) return;
      finish(now.running ? stateOf(object, { ...request, previous: true }).state : now);
    });
  });
}

/** The log of a simulated container: the lines that its behaviour states, or else lines that describe its status. */
export async function* simulatedLog(
  informers: Informers,
  pod: Pod,
  request: LogRequest,
  signal: AbortSignal,
  stated?: readonly string[],
): Log {
  const { image, state } = stateOf(pod, request);
  const text = `[simulated] started ${request.container} from ${image}; nothing really runs on ${pod.spec.nodeName}`;
  const atMs = timeOf((state.running ?? state.terminated)?.startedAt);
  const lines = stated?.map((text) => ({ atMs, text })) ?? [{ atMs, text }, ...exitLine(state)];
  const { tailLines = lines.length, sinceMs, timestamps, follow } = request;
  const format = ({ atMs, text }: LogLine) =>
    Buffer.from(`${timestamps ? `${new Date(atMs).toISOString().slice(0, -1)}000000Z ` : ""}${text}\n`);

  const tail = lines.slice(Math.max(lines.length - tailLines, 0));
  yield* tail.filter(({ atMs }) => atMs >= sinceMs).map(format);
  if (!follow || !state.running || signal.aborted) return;
  const last = await endOfRun(informers, pod, request, signal);
  if (!stated) yield* exitLine(last).map(format);
}
