import type { ApiRequest } from "../api/request.ts";
import { patchContentTypes } from "../model/interfaces/client.ts";
import { type Instruments, Timings } from "../model/telemetry/instruments.ts";
import type { HttpRequest } from "./http.ts";

/** The histogram's buckets are upstream's, so that its dashboards and recording rules fit. */
const SECONDS_BOUNDS = [
  0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60,
];
const methods: Partial<Record<ApiRequest["verb"], string>> = {
  create: "POST",
  update: "PUT",
  deletecollection: "DELETE",
};

/** The requests of one verb on one resource. */
export class RequestSeries {
  readonly labels: Readonly<Record<string, string>>;
  readonly timings = new Timings(SECONDS_BOUNDS);
  readonly countsByCode = new Map<number, number>();
  openWatches = 0;

  constructor(labels: RequestSeries["labels"]) {
    this.labels = labels;
  }

  record(code: number, startMs: number): void {
    this.timings.recordSince(startMs);
    this.countsByCode.set(code, (this.countsByCode.get(code) ?? 0) + 1);
  }
}

/** Counts requests that come over HTTP. Those of the built-in controllers show in their queues' figures. */
export class RequestMeter {
  readonly #series = new Map<string, RequestSeries>();

  constructor(instruments: Instruments) {
    const all = () => [...this.#series.values()];
    instruments.add("histogram", "apiserver_request_duration_seconds", "Time until the reply is ready to send.", () =>
      all().map(({ labels, timings }) => [labels, timings]),
    );
    instruments.add("counter", "apiserver_request_total", "Requests that have been answered.", () =>
      all().flatMap(({ labels, countsByCode }) =>
        [...countsByCode].map(([code, count]) => [{ code: String(code), ...labels }, count] as const),
      ),
    );
    instruments.add("gauge", "apiserver_longrunning_requests", "Watches that are open.", () =>
      all()
        .filter(({ labels }) => labels.verb === "WATCH")
        .map(({ labels: { dry_run: _, ...labels }, openWatches }) => [labels, openWatches]),
    );
  }

  /** Call this only for a path that is served, or a client could make up labels without end. */
  seriesOf(request: ApiRequest, { headers, query }: HttpRequest): RequestSeries {
    const { verb, group, version, plural: resource, subresource = "", name, namespace } = request;
    const isApply = verb === "patch" && headers["content-type"]?.startsWith(patchContentTypes.apply);
    const method = isApply ? "APPLY" : (methods[verb] ?? verb.toUpperCase());
    const dryRun = verb !== "watch" && query.get("dryRun") === "All" ? "All" : "";
    const scope = name || verb === "create" ? "resource" : namespace ? "namespace" : "cluster";
    const key = `${method} ${group}/${version}/${resource}/${subresource} ${scope} ${dryRun}`;
    let series = this.#series.get(key);
    if (!series) {
      // Deleting one object and deleting many differ in their scope.
      series = new RequestSeries({
        component: "apiserver",
        dry_run: dryRun,
        group,
        resource,
        scope,
        subresource,
        verb: method,
        version,
      });
      this.#series.set(key, series);
    }
    return series;
  }
}
