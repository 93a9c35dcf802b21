import type { TimelineSample } from "../../protocol.ts";
import { colourOf } from "./basics.tsx";

/** Only a plan counts terminating pods. */
type Counts = Omit<TimelineSample, "atMs"> & { readonly terminating?: number };
type ChartSeries = (sample: Counts) => number | undefined;

const Y_AXIS_MARGIN = 1.12;

const totalOf = (sample: Counts) => sample.old + sample.new + (sample.terminating ?? 0);

interface ChartProps {
  readonly samples: readonly Counts[];
  /** The revision being rolled out. Undefined for a workload without revisions, whose pods are neither old nor new. */
  readonly revision: number | undefined;
  readonly span: string[];
}

/** Draws one step for each change and not by time, so that a rollout of a millisecond is as clear as one of an hour. */
export function Chart({ samples, revision, span }: ChartProps) {
  const last = samples.at(-1);
  if (!last) return null;
  const most = samples.reduce((top, sample) => Math.max(top, totalOf(sample), sample.podsMax ?? 0), 1);
  const hasTerminating = samples.some(({ terminating }) => terminating);
  const heightOf = (count: number) => 100 - (100 * count) / (most * Y_AXIS_MARGIN);
  const steps = (read: ChartSeries) =>
    samples.map((sample, at) => `${at === 0 ? "M0," : "V"}${heightOf(read(sample) ?? 0)}H${at + 1}`).join("");
  const area = (read: ChartSeries) => `${steps(read)}V100H0Z`;
  const { podsMax, availableMin } = last;
  const legend = [
    ...(revision === undefined
      ? [["new", `Pods ${last.new + last.old}`]]
      : [
          ["new", `New ${last.new}`],
          ["old", `Old ${last.old}`],
        ]),
    ...(hasTerminating ? [["leaving", `Terminating ${last.terminating}`]] : []),
    ["available", `Available ${last.available}`],
    ...(podsMax === undefined ? [] : [["ceiling", `At most ${podsMax} pods`]]),
    ...(availableMin === undefined ? [] : [["floor", `At least ${availableMin} available`]]),
  ];
  return (
    <figure class={`chart ${colourOf(revision ?? 0)}`}>
      <div class="plot">
        {[...new Set([0, Math.round(most / 2), most])].map((count) => (
          <span key={count} class="tick" style={{ top: `${heightOf(count)}%` }}>
            {count}
          </span>
        ))}
        <svg viewBox={`0 0 ${samples.length} 100`} preserveAspectRatio="none" role="img">
          <title>Old pods stacked on new ones, one step for each change</title>
          {hasTerminating && <path class="leaving" d={area(totalOf)} />}
          <path class="old" d={area((sample) => sample.old + sample.new)} />
          <path class="new" d={area((sample) => sample.new)} />
          {podsMax !== undefined && <path class="ceiling" d={steps((sample) => sample.podsMax)} />}
          <path class="available" d={steps((sample) => sample.available)} />
          {availableMin !== undefined && <path class="floor" d={steps((sample) => sample.availableMin)} />}
        </svg>
      </div>
      <div class="axis quiet">
        <span>{span[0]}</span>
        <span>{span[1]}</span>
      </div>
      <figcaption>
        {legend.map(([series, text]) => (
          <span key={series} class={series}>
            {text}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
