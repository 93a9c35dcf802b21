// Which entries of a pod's pull secrets apply to an image.
import type { Secret } from "../../../model/generated/types.ts";
import type { Draft } from "../../../model/meta/object.ts";
import { compareText } from "../../../model/values/json.ts";
import type { AuthConfig } from "./generated/api.ts";

type Login = { username?: string; password?: string; auth?: string };

interface Location {
  readonly host: string;
  readonly port: string;
  readonly path: string;
}

function loginsIn({ data = {} }: Secret): [string, Login | null][] {
  const parse = (text = "") => JSON.parse(Buffer.from(text, "base64").toString());
  try {
    return Object.entries(data[".dockercfg"] ? parse(data[".dockercfg"]) : parse(data[".dockerconfigjson"]).auths);
  } catch {
    // The Secret is not a valid pull secret. As upstream, the pull goes on without it.
    return [];
  }
}

/** Docker Hub's several host names all become one. */
function locationOf(reference: string): Location {
  const [, host = "", port = "", path = ""] = /^([^/:]*)(?::([^/]*))?(.*)$/s.exec(reference) ?? [];
  return { host: host.replace(/^(index|registry-1)\.docker\.io$/, "docker.io"), port, path };
}

function locationOfImage(image: string): Location {
  const location = locationOf(/^([^/]*[.:][^/]*|localhost)\//.test(image) ? image : `docker.io/${image}`);
  const isOfficial = location.host === "docker.io" && location.path.lastIndexOf("/") === 0;
  return isOfficial ? { ...location, path: `/library${location.path}` } : location;
}

/** A key may be a URL, whose path may begin with the version of the registry's API. */
function locationOfKey(key: string): Location {
  const location = locationOf(key.replace(/^https?:\/\//, ""));
  return { ...location, path: location.path.replace(/^\/v[12](\/|$)/, "/").replace(/^\/$/, "") };
}

/** A `*` stands for any text. Taking each piece where it first fits needs no backtracking. */
function matchesLabel(pattern: string, label: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return pattern === label;
  let end = first.length;
  for (const piece of pieces) {
    const start = label.indexOf(piece, end);
    if (start < 0) return false;
    end = start + piece.length;
  }
  return label.startsWith(first) && label.slice(end).endsWith(last);
}

function covers(key: Location, image: Location): boolean {
  const [patterns, labels] = [key.host.split("."), image.host.split(".")];
  const isSameHost =
    patterns.length === labels.length && patterns.every((pattern, at) => matchesLabel(pattern, labels[at] ?? ""));
  return isSameHost && key.port === image.port && image.path.startsWith(key.path);
}

/** The logins that apply to an image. A kubelet's order, backwards by name, puts the most specific first. */
export function loginsFor(image: string, pullSecrets: readonly Secret[]): Draft<AuthConfig>[] {
  const wanted = locationOfImage(image);
  return pullSecrets
    .flatMap(loginsIn)
    .map(([key, login]) => ({ ...locationOfKey(key), login }))
    .filter((key) => covers(key, wanted))
    .sort((a, b) => compareText(b.host + b.path, a.host + a.path))
    .map(({ login }) => ({ username: login?.username, password: login?.password, auth: login?.auth }));
}
