import { apiServices } from "../model/generated/resources.ts";
import type { APIService, APIServiceSpec } from "../model/generated/types.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { NodeGateways } from "../model/interfaces/node-gateway.ts";
import type { Random } from "../model/interfaces/random.ts";
import type { ApiBackend } from "../model/kinds/api-services.ts";
import { methodNotAllowed, noSuchPath } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Verb } from "../model/meta/resource.ts";
import type { Release } from "../model/release/release.ts";
import type { Settings } from "../model/settings/settings.ts";
import type { RecordStream } from "../model/telemetry/records.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { own } from "../model/values/json.ts";
import type { Cache } from "../store/cache.ts";
import type { AdmissionChain } from "./admission/chain.ts";
import { admissionChain } from "./admission/index.ts";
import type { QuotaReservations } from "./admission/quota-reservations.ts";
import { backendOf } from "./aggregation.ts";
import { Authorizer } from "./auth/authorizer.ts";
import { Impersonation } from "./auth/impersonation.ts";
import type { Tokens } from "./auth/tokens.ts";
import { serveCustomResources } from "./crd/serve.ts";
import type { Kind, Subresource } from "./kind.ts";
import { builtInKindsOf } from "./kinds/index.ts";
import { Registry } from "./registry.ts";
import type { ApiRequest, AuthorizedRequest, Reply } from "./request.ts";
import { RequestChain } from "./request-chain.ts";
import type { Call } from "./verbs/call.ts";
import { create } from "./verbs/create.ts";
import { remove, removeCollection } from "./verbs/delete.ts";
import { operate } from "./verbs/operation.ts";
import { patch } from "./verbs/patch.ts";
import { get, list } from "./verbs/read.ts";
import { scale } from "./verbs/scale.ts";
import { update } from "./verbs/update.ts";
import { openWatch, type Watch } from "./verbs/watch.ts";
import type { Outbound } from "./webhooks/outbound.ts";

export interface ApiOptions {
  readonly settings: Settings;
  readonly release: Release;
  readonly storage: Cache;
  readonly records: RecordStream;
  readonly clock: Clock;
  readonly random: Random;
  readonly tokens: Tokens;
  readonly nodes: NodeGateways;
  readonly outbound: Outbound;
  readonly reportError: ReportError;
  /** Servers that share a store reserve quota in it. */
  readonly quotaReservations?: QuotaReservations | undefined;
}

/** Stands between authorization and the pipeline, which `next` calls. Faults are injected here. */
export interface Interceptor {
  serve(request: AuthorizedRequest, next: (request: AuthorizedRequest) => Promise<Reply>): Promise<Reply>;
  serveWatch(request: AuthorizedRequest, next: (request: AuthorizedRequest) => Promise<Watch>): Promise<Watch>;
}

const verbs = { create, get, list, update, patch, delete: remove, deletecollection: removeCollection };
const collectionVerbs: readonly Verb[] = ["create", "list", "watch", "deletecollection"];
const writingVerbs: readonly Verb[] = ["create", "update", "patch"];
const scaleVerbs: readonly Verb[] = ["get", "patch", "update"];

export function verbsOf(subresource: Subresource<KubeObject>): readonly Verb[] {
  return subresource.type === "scale" ? scaleVerbs : subresource.verbs;
}

function serveVerb(call: Call): Promise<Reply> {
  const { verb, subresource: name = "" } = call.request;
  const subresource = call.kind.subresources?.[name];
  if (subresource?.type === "scale") return scale(call, subresource);
  if (subresource?.type === "operation") return operate(call, subresource);
  if (verb === "watch") throw methodNotAllowed();
  return verbs[verb](call);
}

/** The API server without its HTTP. Requests from outside and from controllers take the same pipeline. */
export class Api {
  readonly registry: Registry;
  readonly chain: RequestChain;
  interceptor: Interceptor | undefined;
  readonly #options: ApiOptions;
  readonly #authorizer: Authorizer;
  readonly #admission: AdmissionChain;

  constructor(options: ApiOptions) {
    const { settings, storage, tokens, clock, records, reportError } = options;
    this.#options = options;
    this.registry = new Registry(options.release, builtInKindsOf(options.release));
    this.#authorizer = new Authorizer(storage, settings.authorizationModes, options.release);
    this.#admission = admissionChain(settings, storage, options.quotaReservations);
    const checkToken = (token: string) => tokens.check(token, storage, clock.now());
    this.chain = new RequestChain({
      checkToken,
      anonymousAuth: settings.anonymousAuth,
      catchUp: () => storage.catchUp(),
      authorizer: this.#authorizer,
      impersonation: new Impersonation(this.#authorizer, options.release),
      records,
      clock,
      reportError,
    });
    serveCustomResources(storage, this.registry, options.outbound);
  }

  get release(): Release {
    return this.#options.release;
  }

  get tokens(): Tokens {
    return this.#options.tokens;
  }

  get outbound(): Outbound {
    return this.#options.outbound;
  }

  backendOf(spec: APIServiceSpec): ApiBackend {
    return backendOf(spec, this.registry, this.outbound);
  }

  /** The APIServices whose requests are not this server's to answer, whether or not another can be reached. */
  remoteServices(): APIService[] {
    return [...this.#options.storage.list(apiServices)].filter((each) => this.#isRemote(each));
  }

  hasApiService(group: string, version: string): boolean {
    return this.#options.storage.get(apiServices, { name: `${version}.${group}` }) !== undefined;
  }

  remoteService(group: string, version: string): APIService | undefined {
    const found = this.#options.storage.get(apiServices, { name: `${version}.${group}` });
    return found && this.#isRemote(found) ? found : undefined;
  }

  #isRemote({ spec }: APIService): boolean {
    const backend = this.backendOf(spec);
    return backend === "routed" || backend === "unreachable";
  }

  async checkStorage(): Promise<void> {
    await this.#options.storage.catchUp();
  }

  /** Takes a request from inside the process through the chain. It serves any verb but `watch`. The request gets a `record`. */
  handle(request: ApiRequest): Promise<Reply> {
    const record = this.chain.receive(request, undefined, request.cause);
    record.requestObject = request.patch?.body ?? request.deleteOptions;
    return this.chain.run(record, request.user, () => this.serve(Object.assign(request, { record })));
  }

  /** As `handle`, for a watch. */
  async watch(request: ApiRequest): Promise<Watch> {
    const record = this.chain.receive(request, undefined, request.cause);
    let onEnd = () => {};
    const ended = new Promise<void>((resolve) => {
      onEnd = resolve;
    });
    const { watch } = await this.chain.run(record, request.user, async () => ({
      code: 200,
      ended,
      watch: await this.serveWatch({ ...request, record }),
    }));
    return { ...watch, run: (onEvent, signal) => watch.run(onEvent, signal).finally(onEnd) };
  }

  serve(request: AuthorizedRequest): Promise<Reply> {
    return this.interceptor?.serve(request, this.#dispatch) ?? this.#dispatch(request);
  }

  serveWatch(request: AuthorizedRequest): Promise<Watch> {
    return this.interceptor?.serveWatch(request, this.#openWatch) ?? this.#openWatch(request);
  }

  readonly #openWatch = async (request: AuthorizedRequest) => openWatch(this.#callFor(request), this.registry);

  readonly #dispatch = async (request: AuthorizedRequest): Promise<Reply> => {
    const callbacks: (() => void)[] = [];
    const call = this.#callFor(request, (callback) => callbacks.push(callback));
    if (call.kind.load && writingVerbs.includes(request.verb)) await call.kind.load(call.clock);
    try {
      const reply = await serveVerb(call);
      // A nested call, such as an eviction's deletion, ends first, so the outer reply is the one that stays.
      request.record.responseObject = reply.body;
      return reply;
    } finally {
      for (const callback of callbacks) callback();
    }
  };

  #callFor(request: AuthorizedRequest, onDone: Call["onDone"] = () => {}): Call {
    const { settings, release, storage, clock, random, tokens, nodes, outbound } = this.#options;
    let warned: Set<string> | undefined;
    const warn = (message: string) => {
      warned ??= new Set();
      // A write that loses a race goes through the pipeline twice.
      if (!warned.has(message)) request.onWarning?.(message);
      warned.add(message);
    };
    const kind = this.kindFor(request);
    if (kind.deprecation) warn(kind.deprecation);
    const notice = kind.notice?.();
    if (notice) warn(notice);
    return {
      request,
      kind,
      storage,
      clock,
      random,
      tokens,
      nodes,
      outbound,
      registry: this.registry,
      settings,
      release,
      guards: [],
      onDone,
      admission: this.#admission,
      authorizer: this.#authorizer,
      warn,
      call: this.#dispatch,
    };
  }

  /** Throws a 404 or a 405 unless the kind is served and takes this verb on this path. */
  kindFor(request: ApiRequest): Kind {
    const { verb, namespace, name } = request;
    const cleansUp = verb === "list" || verb === "delete";
    const kind = this.registry.find(request) ?? (cleansUp ? this.registry.findUnserved(request) : undefined);
    if (!kind || (kind.resource.namespaced ? name && !namespace : namespace)) throw noSuchPath();
    if (request.subresource) {
      const subresource = own(kind.subresources, request.subresource);
      if (!subresource) throw noSuchPath();
      if (!verbsOf(subresource).includes(verb)) throw methodNotAllowed();
      return kind;
    }
    const spansNamespaces = kind.resource.namespaced && !namespace;
    const fitsPath =
      collectionVerbs.includes(verb) === !name && (!spansNamespaces || verb === "list" || verb === "watch");
    if (!fitsPath || !kind.resource.verbs.includes(verb)) throw methodNotAllowed();
    return kind;
  }
}
