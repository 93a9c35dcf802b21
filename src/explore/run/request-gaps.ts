/** The real time between an operator's requests, which shows where the passes of one that polls begin. */
export class RequestGaps {
  requests = 0;
  longestMs = 0;
  /** Of the gaps that have ended since the cluster last changed. A start counts as an endless one. */
  longestSinceWriteMs = 0;
  #lastAtMs: number | undefined;

  onRequest(): void {
    const nowMs = performance.now();
    const gapMs = this.#lastAtMs === undefined ? undefined : nowMs - this.#lastAtMs;
    this.longestMs = Math.max(this.longestMs, gapMs ?? 0);
    this.longestSinceWriteMs = Math.max(this.longestSinceWriteMs, gapMs ?? Number.POSITIVE_INFINITY);
    this.#lastAtMs = nowMs;
    this.requests++;
  }

  onWrite(): void {
    this.longestSinceWriteMs = 0;
  }

  onOperatorStart(): void {
    this.#lastAtMs = undefined;
    this.longestSinceWriteMs = 0;
  }
}
