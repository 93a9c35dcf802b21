import { type Instruments, Timings } from "./instruments.ts";

const WORK_SECONDS_BOUNDS = [0.00001, 0.0001, 0.001, 0.01, 0.1, 1, 10];

/** The metrics of the work queues that have one name. */
export class QueueMeter {
  readonly work = new Timings(WORK_SECONDS_BOUNDS);
  readonly queues: { readonly size: number }[] = [];
  adds = 0;
  retries = 0;
}

/** Returns a function that gives the meter for a name. The queues of one controller share a meter. */
export function queueMeters(instruments: Instruments): (name: string) => QueueMeter {
  const meters = new Map<string, QueueMeter>();
  const each = (read: (meter: QueueMeter) => number | Timings) => () =>
    [...meters].map(([name, meter]) => [{ name }, read(meter)] as const);
  const depthOf = ({ queues }: QueueMeter) => queues.reduce((sum, { size }) => sum + size, 0);
  instruments.add("gauge", "workqueue_depth", "Keys that wait for a pass.", each(depthOf));
  instruments.add(
    "counter",
    "workqueue_adds_total",
    "Times that a key was asked for.",
    each(({ adds }) => adds),
  );
  instruments.add(
    "counter",
    "workqueue_retries_total",
    "Passes that failed or lost a race.",
    each(({ retries }) => retries),
  );
  instruments.add(
    "histogram",
    "workqueue_work_duration_seconds",
    "How long a pass takes.",
    each(({ work }) => work),
  );
  return (name) => {
    const meter = meters.get(name) ?? new QueueMeter();
    meters.set(name, meter);
    return meter;
  };
}
