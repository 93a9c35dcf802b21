import { pods, resourceQuotas } from "../../model/generated/resources.ts";
import type { Pod, ResourceQuota } from "../../model/generated/types.ts";
import { addResources, maxResources } from "../../model/kinds/pod-resources.ts";
import { onlyResources, QuotaUsage, quotaCovers, resourceIdOfQuotaName, usageOf } from "../../model/kinds/quota.ts";
import type { Guard } from "../../model/meta/guard.ts";
import type { ResourceList } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { isSelected } from "../../model/settings/controller-selection.ts";
import { compareText, own } from "../../model/values/json.ts";
import { addQuantities, compareQuantities } from "../../model/values/quantity.ts";
import type { Context } from "../context.ts";
import type { Storage } from "../storage.ts";
import { type Admission, type AdmissionPlugin, refusal } from "./plugin.ts";
import type { Charge, QuotaReservations } from "./quota-reservations.ts";

const apiServer = { user: { username: "system:apiserver" }, subresource: "status" };

/** A write that needs quota. It is remembered until it has been stored or has failed. */
interface QuotaRequest {
  readonly admission: Admission;
  readonly isDryRun: boolean;
  readonly guards: Guard[];
  /** Resolves when the request has been answered. */
  readonly done: Promise<void>;
  resolve(): void;
  reject(error: unknown): void;
}

const listed = (list: ResourceList) =>
  Object.entries(list)
    .map(([name, amount]) => `${name}=${amount}`)
    .sort()
    .join(",");
const namesFor = ({ status }: ResourceQuota, { resource }: Admission) =>
  Object.keys(status.hard ?? {}).filter((name) => resourceIdOfQuotaName(name) === resource.id);

/** What the write adds to the quota's entries. */
function growthOf(quota: ResourceQuota, admission: Admission): ResourceList {
  const { resource, object, previous } = admission;
  const [after, before] = [object, previous].map((each) =>
    each && quotaCovers(quota, resource, each) ? usageOf(resource, each) : {},
  );
  const changes = namesFor(quota, admission).map(
    (name) => [name, addQuantities(own(after, name), own(before, name), -1)] as const,
  );
  return Object.fromEntries(changes.filter(([, amount]) => compareQuantities(amount, "0") > 0));
}

/** A quota on CPU or memory can only be kept if every container says what it needs. */
function unstatedNeeds(quota: ResourceQuota, admission: Admission): string[] {
  const { spec } = admission.object as Pod;
  if (spec.resources) return [];
  return namesFor(quota, admission)
    .sort()
    .flatMap((name) => {
      const [, which = "requests", resource] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
      const silent = [...spec.containers, ...(spec.initContainers ?? [])].filter(
        ({ resources }) => resource && resources[which as "requests" | "limits"]?.[resource] === undefined,
      );
      return silent.length > 0
        ? `${name} for: ${silent
            .map((container) => container.name)
            .sort()
            .join(",")}`
        : [];
    });
}

function refuseIfOver(quota: ResourceQuota, used: ResourceList, growth: ResourceList, admission: Admission): void {
  const { hard = {} } = quota.status;
  const over = Object.keys(growth).filter(
    (name) => compareQuantities(addQuantities(used[name], growth[name]), hard[name]) > 0,
  );
  if (over.length === 0) return;
  const [requested, already, limited] = [growth, used, hard].map((list) => listed(onlyResources(list, over)));
  throw refusal(
    admission,
    `exceeded quota: ${quota.metadata.name}, requested: ${requested}, used: ${already}, limited: ${limited}`,
  );
}

/** Charges the writes of one namespace in batches, with one compare-and-swap of each quota for each batch. */
class QuotaEvaluator {
  readonly #storage: Storage;
  readonly #namespace: string;
  readonly #reservations: QuotaReservations | undefined;
  /** Without the controller, the status is whatever a test has written, and is believed. */
  readonly #recounts: boolean;
  /** The writes that have been charged, and are on their way to the store. */
  readonly inFlight = new Set<QuotaRequest>();
  #waiting: QuotaRequest[] = [];
  #isBusy = false;

  constructor(storage: Storage, namespace: string, reservations: QuotaReservations | undefined, recounts: boolean) {
    this.#recounts = recounts;
    this.#reservations = reservations;
    this.#storage = storage;
    this.#namespace = namespace;
  }

  get isIdle(): boolean {
    return !this.#isBusy && this.inFlight.size === 0;
  }

  async submit(claim: QuotaRequest): Promise<void> {
    this.#waiting.push(claim);
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.splice(0);
      try {
        if (!(await this.#charge(batch))) this.#waiting.unshift(...batch);
      } catch (error) {
        for (const each of batch) each.reject(error);
      }
    }
    this.#isBusy = false;
  }

  /** The controller may have recounted between a charge and its write, so the status alone can be too low. */
  #usedOf(quota: ResourceQuota, admission: Admission): ResourceList {
    const { resource } = admission;
    const arriving = new QuotaUsage(resource);
    for (const { admission: each } of this.inFlight) {
      const { object, previous } = each;
      if (each.resource.id === resource.id && object && !previous && !this.#storage.get(resource, object.metadata))
        arriving.add(object);
    }
    const names = namesFor(quota, admission);
    const stored = this.#storage.summary(resource, this.#namespace, QuotaUsage);
    const here = addResources(stored.total(quota, names), arriving.total(quota, names));
    const elsewhere = this.#reservations?.heldElsewhere(this.#storage, quota);
    return maxResources(
      quota.status.used ?? {},
      elsewhere ? addResources(here, onlyResources(elsewhere, names)) : here,
    );
  }

  /** Charges a batch. Returns false if a quota changed meanwhile, so that the batch must be tried again. */
  async #charge(batch: readonly QuotaRequest[]): Promise<boolean> {
    if (this.#reservations) await this.#reservations.removeAbandoned(this.#storage);
    const quotas = [...this.#storage.list(resourceQuotas, this.#namespace)].sort((a, b) =>
      compareText(a.metadata.name, b.metadata.name),
    );
    const accounts = quotas.map((quota) => ({
      quota,
      used: quota.status.used ?? {},
      counted: new Set<ResourceId>(),
      isCharged: false,
    }));
    const refusals = new Map<QuotaRequest, unknown>();
    const made: Charge[] = [];
    for (const claim of batch) {
      const { admission } = claim;
      const charges = accounts
        .map((account) => ({ account, growth: growthOf(account.quota, admission) }))
        .filter(({ growth }) => listed(growth));
      try {
        for (const { account, growth } of charges) {
          if (this.#recounts && !account.counted.has(admission.resource.id))
            account.used = maxResources(account.used, this.#usedOf(account.quota, admission));
          account.counted.add(admission.resource.id);
          refuseIfOver(account.quota, account.used, growth, admission);
        }
      } catch (error) {
        refusals.set(claim, error);
        continue;
      }
      for (const { account, growth } of claim.isDryRun ? [] : charges) {
        account.used = addResources(account.used, growth);
        account.isCharged = true;
        made.push({ admission, quota: account.quota, growth });
      }
    }
    const reserving = made.length > 0 ? this.#reservations?.reserve(this.#storage, this.#namespace, made) : undefined;
    const reservation = reserving && (await reserving);
    for (const { quota, used } of accounts.filter(({ isCharged }) => isCharged)) {
      const sorted = onlyResources(used, Object.keys(used).sort());
      const charged = { ...quota, status: { ...quota.status, used: sorted } };
      if (await this.#storage.put(resourceQuotas, charged, quota, apiServer)) continue;
      if (reservation) await reservation.release();
      return false;
    }
    if (reservation) void Promise.all(batch.map(({ done }) => done)).then(reservation.release);
    for (const claim of batch) {
      if (reservation) claim.guards.push(reservation.guard);
      if (refusals.has(claim)) claim.reject(refusals.get(claim));
      else claim.resolve();
      if (!refusals.has(claim) && !claim.isDryRun) this.inFlight.add(claim);
    }
    return true;
  }
}

export function resourceQuota(reservations: QuotaReservations | undefined): AdmissionPlugin {
  const evaluators = new Map<string, QuotaEvaluator>();

  function claim(
    admission: Admission,
    namespace: string,
    { storage, settings, request, guards, onDone }: Context,
  ): Promise<void> {
    for (const [name, evaluator] of evaluators) if (evaluator.isIdle) evaluators.delete(name);
    // Another server that shares the store may run the controller.
    const recounts = reservations !== undefined || isSelected("resourcequota", settings.controllers);
    const evaluator = evaluators.get(namespace) ?? new QuotaEvaluator(storage, namespace, reservations, recounts);
    evaluators.set(namespace, evaluator);
    return new Promise((resolve, reject) => {
      const done = new Promise<void>(onDone);
      const made = { admission, isDryRun: request.dryRun ?? false, guards, done, resolve, reject };
      onDone(() => evaluator.inFlight.delete(made));
      void evaluator.submit(made);
    });
  }

  return {
    concerns: ({ namespaced }, subresource) => namespaced && (!subresource || subresource === "resize"),
    validate(admission, context) {
      const { resource, namespace, object, previous } = admission;
      if (!namespace || !object) return;
      const quotas = [...context.storage.list(resourceQuotas, namespace)].filter((quota) =>
        quotaCovers(quota, resource, object),
      );
      for (const quota of resource.id === pods.id && !previous ? quotas : []) {
        const needs = unstatedNeeds(quota, admission);
        if (needs.length > 0)
          throw refusal(admission, `failed quota: ${quota.metadata.name}: must specify ${needs.join("; ")}`);
      }
      if (quotas.some((quota) => listed(growthOf(quota, admission)))) return claim(admission, namespace, context);
    },
  };
}
