// What upstream answers when it fails in each way.
import type { ApiRequest } from "../api/request.ts";
import { conflict, expired, forbidden, internalError, StatusError } from "../model/meta/errors.ts";
import type { FaultCode } from "../model/simulation/faults.ts";
import { nameIn } from "./active-fault.ts";

export const refusals: Record<FaultCode, (request: ApiRequest) => StatusError> = {
  403: (request) => forbidden(request, request.name ?? "", "injected fault"),
  409: (request) => conflict(request, nameIn(request) ?? ""),
  410: ({ resourceVersion = "0" }) => expired(`too old resource version: ${resourceVersion}`),
  429: () =>
    new StatusError(429, "TooManyRequests", "Too many requests, please try again later.", { retryAfterSeconds: 1 }),
  500: () => internalError("injected fault"),
  503: () => new StatusError(503, "ServiceUnavailable", "the server is currently unable to handle the request"),
};

/** The write may or may not have happened, and the client cannot tell. */
export const timedOut = () => new StatusError(500, "", "etcdserver: request timed out");
