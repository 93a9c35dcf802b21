// The metrics that `/metrics` serves. Counting starts with the first request, and a library would slow the start.

type Labels = Readonly<Record<string, string>>;

/** One series of a histogram. */
export class Timings {
  readonly bounds: readonly number[];
  /** One count for each bucket, and a last one for values above every bound. */
  readonly counts: number[];
  sum = 0;

  constructor(bounds: readonly number[]) {
    this.bounds = bounds;
    this.counts = new Array(bounds.length + 1).fill(0);
  }

  /** `startMs` is a reading of `performance.now()`: speed is measured in real time, whatever the cluster's clock does. */
  recordSince(startMs: number): void {
    const seconds = (performance.now() - startMs) / 1000;
    const index = this.bounds.findIndex((bound) => seconds <= bound);
    (this.counts[index < 0 ? this.bounds.length : index] as number)++;
    this.sum += seconds;
  }
}

type Reading = readonly [labels: Labels, value: number | Timings];

type Source = () => Iterable<Reading> | Promise<Iterable<Reading>>;

interface Family {
  readonly type: "counter" | "gauge" | "histogram";
  readonly help: string;
  readonly sources: Source[];
}

function lineOf(name: string, labels: Labels, value: number): string {
  const escaped = (text: string) => text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
  const pairs = Object.entries(labels).map(([key, text]) => `${key}="${escaped(text)}"`);
  return `${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}`;
}

function histogramLines(name: string, labels: Labels, { bounds, counts, sum }: Timings): string[] {
  let total = 0;
  const buckets = counts.map((count, index) => {
    total += count;
    return lineOf(`${name}_bucket`, { ...labels, le: String(bounds[index] ?? "+Inf") }, total);
  });
  return [...buckets, lineOf(`${name}_sum`, labels, sum), lineOf(`${name}_count`, labels, total)];
}

/** The registry of metrics. Each component keeps its own numbers, and is asked for them only at a scrape. */
export class Instruments {
  readonly #families = new Map<string, Family>();

  add(type: Family["type"], name: string, help: string, read: Source): void {
    const family = this.#families.get(name) ?? { type, help, sources: [] };
    family.sources.push(read);
    this.#families.set(name, family);
  }

  /** Returns every metric in Prometheus' text format. */
  async scrape(): Promise<string> {
    const families = [...this.#families].map(async ([name, { type, help, sources }]) => [
      `# HELP ${name} ${help}`,
      `# TYPE ${name} ${type}`,
      ...(await Promise.all(sources.map((read) => read())))
        .flatMap((readings) => [...readings])
        .flatMap(([labels, value]) =>
          typeof value === "number" ? lineOf(name, labels, value) : histogramLines(name, labels, value),
        ),
    ]);
    return `${(await Promise.all(families)).flat().join("\n")}\n`;
  }
}
