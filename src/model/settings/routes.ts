import { UserError } from "../meta/errors.ts";
import { dnsLabel } from "../values/names.ts";

/** Where calls to a Service go: a process of the user's. */
export interface Route {
  readonly namespace: string;
  readonly name: string;
  readonly host: string;
  readonly port: number;
}

/** Reads `NAMESPACE/SERVICE=HOST:PORT`. An IPv6 host stands in brackets. */
export function parseRoute(text: string): Route {
  const [, namespace = "", name = "", host = "", port] =
    /^(.*)\/(.*)=([\w.-]+|\[[\da-f:.]+\]):(\d{1,5})$/i.exec(text) ?? [];
  if ([namespace, name].flatMap(dnsLabel).length > 0 || !(Number(port) >= 1 && Number(port) <= 65_535)) {
    throw new UserError(`${JSON.stringify(text)} is no route: write NAMESPACE/SERVICE=HOST:PORT`);
  }
  return { namespace, name, host: host.replace(/^\[|\]$/g, ""), port: Number(port) };
}
