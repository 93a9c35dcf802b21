import { leases } from "../model/generated/resources.ts";
import type { Lease } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import { type Cancel, sleep } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { hasReason, ignoring, StatusError } from "../model/meta/errors.ts";
import type { Guard } from "../model/meta/guard.ts";
import type { ObjectName } from "../model/meta/object.ts";
import { formatMicroTime } from "../model/values/time.ts";

const LEASE_SECONDS = 15;
/** A leader that has not renewed for this long stops, five seconds before another may begin. */
const RENEW_DEADLINE_MS = 10_000;
const RETRY_MS = 2_000;

const termOver = () => new StatusError(503, "ServiceUnavailable", "this server no longer leads");

/** One unbroken period in which a process is the leader. */
export interface Term {
  /** Aborts when the term ends. */
  readonly signal: AbortSignal;
  /**
   * Wraps a client so that it fails once the term is over, even in a process that was suspended when the term ended.
   */
  fence(client: Client): Client;
  /** Fails a write that was sent during the term, but reaches the store after it. */
  readonly guard: Guard<Lease>;
}

export interface LeaderElectionOptions {
  readonly client: Client;
  readonly environment: Environment;
  readonly lease: ObjectName;
  /** The holder identity, which must be unique to this process. */
  readonly identity: string;
  /** Starts the leader's work. A failure ends the term. */
  lead(term: Term): Promise<void>;
}

/**
 * Elects a leader by Lease, as upstream does. Hosts' clocks need not agree, since each times the renewals that it
 * observes.
 */
export class LeaderElection {
  readonly #options: LeaderElectionOptions;
  #observed: { lease: Lease; atMs: number } | undefined;
  #term: AbortController | undefined;
  #leading: Promise<void> | undefined;
  #leadsUntilMs = 0;
  #cancelDeadline: Cancel = () => {};

  constructor(options: LeaderElectionOptions) {
    this.#options = options;
    options.environment.signal.addEventListener("abort", () => this.#endTerm());
  }

  /**
   * Resolves after the first attempt, by when the winner's work has begun. Attempts continue until the environment's
   * signal aborts.
   */
  async start(): Promise<void> {
    await this.#attempt();
    void this.#keepTrying();
    await this.#leading;
  }

  /**
   * Releases the lease after the signal has aborted, so that another process can lead without waiting for it to expire.
   */
  async resign(): Promise<void> {
    const { client, identity, lease: name } = this.#options;
    if (this.#observed?.lease.spec.holderIdentity !== identity) return;
    const lease = await client.get(leases, name);
    if (lease.spec.holderIdentity !== identity) return;
    await client.update(leases, { ...lease, spec: { ...lease.spec, holderIdentity: "", leaseDurationSeconds: 1 } });
  }

  async #keepTrying(): Promise<void> {
    const { clock, signal, reportError } = this.#options.environment;
    for (let isFailing = false; ; ) {
      await sleep(clock, RETRY_MS, signal);
      if (signal.aborted) return;
      try {
        await this.#attempt();
        isFailing = false;
      } catch (error) {
        if (!isFailing && !signal.aborted) reportError("electing a leader", error);
        isFailing = true;
      }
    }
  }

  async #attempt(): Promise<void> {
    const { client, environment, identity, lease: name } = this.#options;
    const lease = await client.get(leases, name).catch(ignoring("NotFound"));
    const nowMs = environment.clock.now();
    if (lease && this.#isHeldByAnother(lease, nowMs)) return this.#endTerm();
    if (environment.signal.aborted) return;
    const now = formatMicroTime(nowMs);
    const leaseTransitions = lease ? (lease.spec.leaseTransitions ?? 0) + 1 : 0;
    const held = lease?.spec.holderIdentity === identity ? lease.spec : { acquireTime: now, leaseTransitions };
    const spec = { ...held, holderIdentity: identity, leaseDurationSeconds: LEASE_SECONDS, renewTime: now };
    try {
      const writing = lease
        ? client.update(leases, { ...lease, spec })
        : client.create(leases, { metadata: name, spec });
      this.#observed = { lease: await writing, atMs: nowMs };
    } catch (error) {
      if (hasReason(error, "Conflict", "AlreadyExists")) return;
      throw error;
    }
    this.#leadUntil(nowMs + RENEW_DEADLINE_MS);
  }

  #isHeldByAnother(lease: Lease, nowMs: number): boolean {
    const { holderIdentity, leaseDurationSeconds = LEASE_SECONDS } = lease.spec;
    if (lease.metadata.resourceVersion !== this.#observed?.lease.metadata.resourceVersion) {
      this.#observed = { lease, atMs: nowMs };
    }
    const isLive = nowMs < this.#observed.atMs + leaseDurationSeconds * 1000;
    return Boolean(holderIdentity) && holderIdentity !== this.#options.identity && isLive;
  }

  #leadUntil(atMs: number): void {
    const { environment, lead } = this.#options;
    const { clock, signal, reportError } = environment;
    if (signal.aborted || clock.now() >= atMs) return;
    this.#leadsUntilMs = atMs;
    this.#cancelDeadline();
    this.#cancelDeadline = clock.at(atMs, () => this.#endTerm());
    if (this.#term) return;
    const term = new AbortController();
    this.#term = term;
    const fence = (client: Client) => this.#fence(client, term);
    this.#leading = lead({ signal: term.signal, fence, guard: this.#guardOf(term) }).catch((error) => {
      if (term.signal.aborted) return;
      reportError("beginning to lead", error);
      this.#endTerm();
    });
  }

  #fence(client: Client, term: AbortController): Client {
    const guarded = Object.entries(client).map(([name, method]) => [
      name,
      (...parameters: unknown[]) => {
        if (this.#options.environment.clock.now() >= this.#leadsUntilMs) this.#endTerm();
        if (!term.signal.aborted) return method(...parameters);
        return Promise.reject(termOver());
      },
    ]);
    return { ...Object.fromEntries(guarded), because: (cause) => this.#fence(client.because(cause), term) };
  }

  #guardOf(term: AbortController): Guard<Lease> {
    const { lease: name, identity } = this.#options;
    return {
      resource: leases,
      name,
      check: (lease) => {
        if (this.#term === term && lease?.spec.holderIdentity !== identity) this.#endTerm();
        if (term.signal.aborted) throw termOver();
      },
    };
  }

  #endTerm(): void {
    const term = this.#term;
    this.#term = undefined;
    this.#cancelDeadline();
    term?.abort();
  }
}
