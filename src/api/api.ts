import { apiServices } from "../model/generated/resources.ts";
import type { APIService } from "../model/generated/types.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { NodeGateways } from "../model/interfaces/node-gateway.ts";
import type { Random } from "../model/interfaces/random.ts";
import { asStatusError, methodNotAllowed, noSuchPath, StatusError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Verb } from "../model/meta/resource.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { own } from "../model/values/json.ts";
import type { Cache } from "../store/cache.ts";
import type { AdmissionChain } from "./admission/chain.ts";
import { admissionChain } from "./admission/index.ts";
import type { QuotaReservations } from "./admission/quota-reservations.ts";
import { authenticate, type Credentials } from "./auth/authenticate.ts";
import { type Access, authorize } from "./auth/authorize.ts";
import type { Tokens } from "./auth/tokens.ts";
import { serveCustomResources } from "./crd/serve.ts";
import type { Kind, Subresource } from "./kind.ts";
import { builtInKinds } from "./kinds/index.ts";
import { Registry } from "./registry.ts";
import type { ApiRequest, Reply, User } from "./request.ts";
import type { Call } from "./verbs/call.ts";
import { create } from "./verbs/create.ts";
import { remove, removeCollection } from "./verbs/delete.ts";
import { operate } from "./verbs/operation.ts";
import { patch } from "./verbs/patch.ts";
import { get, list } from "./verbs/read.ts";
import { scale } from "./verbs/scale.ts";
import { selectedValue } from "./verbs/selection.ts";
import { update } from "./verbs/update.ts";
import { openWatch, type Watch } from "./verbs/watch.ts";
import type { Outbound } from "./webhooks/outbound.ts";

export interface ApiOptions {
  readonly storage: Cache;
  readonly clock: Clock;
  readonly random: Random;
  readonly tokens: Tokens;
  readonly nodes: NodeGateways;
  readonly outbound: Outbound;
  readonly reportError: ReportError;
  /** Needed where servers share a store. */
  readonly quotaReservations?: QuotaReservations | undefined;
  /** Sees each authorized request, and fails it by throwing: how tests inject faults. */
  readonly intercept?: (request: ApiRequest, kind: Kind) => void;
}

const verbs = { create, get, list, update, patch, delete: remove, deletecollection: removeCollection };
const collectionVerbs: readonly Verb[] = ["create", "list", "watch", "deletecollection"];
const writingVerbs: readonly Verb[] = ["create", "update", "patch"];
const scaleVerbs: readonly Verb[] = ["get", "patch", "update"];

export function verbsOf(subresource: Subresource<KubeObject>): readonly Verb[] {
  return subresource.type === "scale" ? scaleVerbs : subresource.verbs;
}

function serve(call: Call): Promise<Reply> {
  const { verb, subresource: name = "" } = call.request;
  const subresource = call.kind.subresources?.[name];
  if (subresource?.type === "scale") return scale(call, subresource);
  if (subresource?.type === "operation") return operate(call, subresource);
  if (verb === "watch") throw methodNotAllowed();
  return verbs[verb](call);
}

/** The one way in. HTTP requests and controllers' writes take the same pipeline. */
export class Api {
  readonly registry = new Registry(builtInKinds);
  readonly #options: ApiOptions;
  readonly #admission: AdmissionChain;

  constructor(options: ApiOptions) {
    this.#options = options;
    this.#admission = admissionChain(options.storage, options.quotaReservations);
    serveCustomResources(options.storage, this.registry, options.outbound);
  }

  authenticate(credentials: Credentials): User {
    const { storage, tokens, clock } = this.#options;
    return authenticate(storage, credentials, (token) => tokens.check(token, storage, clock.now()));
  }

  /** Throws a 403. */
  readonly authorize = (access: Access): void => authorize(this.#options.storage, access);

  get tokens(): Tokens {
    return this.#options.tokens;
  }

  get outbound(): Outbound {
    return this.#options.outbound;
  }

  /** The APIs that a process of the user's serves. One whose Service has no route is as if it were not there. */
  routedServices(): APIService[] {
    return [...this.#options.storage.list(apiServices)].filter((each) => this.#isRouted(each));
  }

  routedService(group: string, version: string): APIService | undefined {
    const found = this.#options.storage.get(apiServices, { name: `${version}.${group}` });
    return found && this.#isRouted(found) ? found : undefined;
  }

  #isRouted({ spec: { group, service } }: APIService): boolean {
    return Boolean(group && service && this.outbound.isRouted(service));
  }

  /** Authorizes a request and finds its kind, which a server wants to know before it reads a body. */
  resolve(request: ApiRequest): Kind {
    this.authorizeRequest(request);
    return this.#kindFor(request);
  }

  async checkStorage(): Promise<void> {
    await this.#options.storage.catchUp();
  }

  /** Serves any verb but `watch`. Every failure is a `StatusError`. */
  async handle(request: ApiRequest): Promise<Reply> {
    try {
      this.authorizeRequest(request);
      this.#options.intercept?.(request, this.#kindFor(request));
      return await this.#dispatch(request);
    } catch (error) {
      if (!(error instanceof StatusError)) this.#options.reportError(`${request.verb} ${request.plural}`, error);
      throw asStatusError(error);
    }
  }

  async watch(request: ApiRequest): Promise<Watch> {
    this.authorizeRequest(request);
    const call = this.#callFor(request);
    this.#options.intercept?.(request, call.kind);
    await call.storage.catchUp();
    return openWatch(call, this.registry);
  }

  authorizeRequest(request: ApiRequest): void {
    const { group, plural, verb, fieldSelector } = request;
    // Only a read is confined by its selector. A create would ignore it.
    const name =
      request.name ?? (verb === "list" || verb === "watch" ? selectedValue(fieldSelector, "metadata.name") : undefined);
    // A namespace is inside itself, so that a role there can grant access to it.
    const namespace = group === "" && plural === "namespaces" ? request.name : request.namespace;
    this.authorize(
      name === request.name && namespace === request.namespace ? request : { ...request, name, namespace },
    );
  }

  readonly #dispatch = async (request: ApiRequest): Promise<Reply> => {
    const callbacks: (() => void)[] = [];
    const call = this.#callFor(request, (callback) => callbacks.push(callback));
    const catchingUp = call.storage.catchUp();
    if (catchingUp) await catchingUp;
    if (call.kind.load && writingVerbs.includes(request.verb)) await call.kind.load(call.clock);
    try {
      return await serve(call);
    } finally {
      for (const callback of callbacks) callback();
    }
  };

  #callFor(request: ApiRequest, onDone: Call["onDone"] = () => {}): Call {
    const { storage, clock, random, tokens, nodes, outbound } = this.#options;
    let warned: Set<string> | undefined;
    const warn = (message: string) => {
      warned ??= new Set();
      // A write that loses a race goes through the pipeline twice.
      if (!warned.has(message)) request.onWarning?.(message);
      warned.add(message);
    };
    const kind = this.#kindFor(request);
    if (kind.deprecation) warn(kind.deprecation);
    if (kind.notice) warn(kind.notice);
    const { authorize, registry } = this;
    return {
      request,
      kind,
      storage,
      clock,
      random,
      tokens,
      nodes,
      outbound,
      registry,
      onDone,
      admission: this.#admission,
      authorize,
      warn,
      call: this.#dispatch,
    };
  }

  #kindFor(request: ApiRequest): Kind {
    const { verb, namespace, name } = request;
    const kind = this.registry.find(request);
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
