import type { Cancel, Clock } from "../../model/interfaces/clock.ts";
import { messageOf, UserError } from "../../model/meta/errors.ts";
import type { ReportError } from "../../model/telemetry/report-error.ts";
import type { EtcdConnection } from "./connection.ts";
import type { KeyLayout } from "./layout.ts";

/** A round ends after this time, or sooner once this server has written so much. etcd's default quota is 2 GiB. */
const ROUND_MS = 120_000;
const ROUND_BYTES_MAX = 256 * 2 ** 20;
/** A server that has just started has seen no round. It keeps this many revisions, for other servers that lag. */
const REVISIONS_KEPT_AT_START = 10_000;

const SHARED_ADVICE =
  "it also holds other programs' keys, whose history Wherry leaves alone. Without --auto-compaction-retention, etcd will fill up";

export interface CompactorOptions {
  readonly connection: EtcdConnection;
  readonly layout: KeyLayout;
  readonly clock: Clock;
  readonly reportError: ReportError;
  /** etcd's revision, as far as this server has followed it. */
  revisionNow(): number;
}

/**
 * Has etcd forget, at the end of each round, the history from before that round. A compaction applies to all keys, so
 * none is made while etcd holds a key that is not Wherry's.
 */
export class Compactor {
  readonly #options: CompactorOptions;
  #roundStartRevision: number;
  #roundBytes = 0;
  #cancelTimer: Cancel = () => {};
  #hasAdvised = false;
  #isStopped = false;

  constructor(options: CompactorOptions) {
    this.#options = options;
    this.#roundStartRevision = options.revisionNow() - REVISIONS_KEPT_AT_START;
    this.#endRound();
  }

  countWrite(bytes: number): void {
    this.#roundBytes += bytes;
    if (this.#roundBytes > ROUND_BYTES_MAX && !this.#isStopped) this.#endRound();
  }

  stop(): void {
    this.#isStopped = true;
    this.#cancelTimer();
  }

  #endRound(): void {
    const { clock, revisionNow, reportError } = this.#options;
    this.#compact(this.#roundStartRevision).catch((error) => {
      const wasDoneAlready = messageOf(error).includes("has been compacted");
      if (!wasDoneAlready && !this.#isStopped) reportError("compacting etcd", error);
    });
    this.#roundStartRevision = revisionNow();
    this.#roundBytes = 0;
    this.#cancelTimer();
    this.#cancelTimer = clock.at(clock.now() + ROUND_MS, () => this.#endRound());
  }

  async #compact(revision: number): Promise<void> {
    if (revision <= 0) return;
    const { connection, layout, reportError } = this.#options;
    const others = await Promise.all(
      layout.outside.map((range) => connection.call("Range", { ...range, countOnly: true })),
    );
    const isShared = others.some(({ count }) => count > 0);
    if (isShared && !this.#hasAdvised) reportError("not compacting etcd", new UserError(SHARED_ADVICE));
    this.#hasAdvised = isShared;
    if (!isShared) await connection.call("Compact", { revision });
  }
}
