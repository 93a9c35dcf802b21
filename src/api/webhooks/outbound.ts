import type { Json } from "../../model/values/json.ts";

export interface ServiceName {
  readonly namespace?: string;
  readonly name?: string;
}

/** Where a webhook or an aggregated API is: at a URL, or behind a Service. */
export interface Endpoint {
  readonly url?: string;
  readonly service?: ServiceName & { readonly path?: string; readonly port?: number };
  /** The CAs to trust, as PEM in base64. Without it the system's CAs are trusted. */
  readonly caBundle?: string;
  readonly insecureSkipTLSVerify?: boolean;
}

export interface ForwardedRequest {
  readonly method: string;
  /** The path, with its query. */
  readonly path: string;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body?: Uint8Array;
  readonly signal: AbortSignal;
}

export interface ForwardedResponse {
  readonly status: number;
  readonly headers: ForwardedRequest["headers"];
  readonly body: AsyncIterable<Uint8Array>;
}

/** The API's only way out of the process. A Service is reached by a route or at a real pod, never at a simulated address. */
export interface Outbound {
  /** Whether no webhook is ever called, as in a plan. */
  readonly skipsAll: boolean;
  /** Whether a webhook is passed over now: it has no route, and a ready simulated pod stands behind its Service. */
  skips(endpoint: Endpoint): boolean;
  isRouted(service: ServiceName): boolean;
  /** Sends a review and gives the answer. Rejects with an explanation for the user. */
  post(endpoint: Endpoint, review: Json, timeoutSeconds: number): Promise<Json>;
  /** Reads JSON that came inside an answer, keeping its large integers exact. */
  parse(text: string): Json;
  /**
   * Passes a request on with the front proxy's certificate, so that an aggregated API trusts the user that it names.
   */
  forward(endpoint: Endpoint, request: ForwardedRequest): Promise<ForwardedResponse>;
}

export function skipHint(what: string, { service }: Endpoint): string {
  const name = `${service?.namespace}/${service?.name}`;
  return `hint: ${what} was skipped, because Service ${name} has no route; to call it, pass --route ${name}=HOST:PORT`;
}
