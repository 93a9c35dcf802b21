import { UserError } from "../model/meta/errors.ts";
import { type Flag, ignored, ignoredSwitch, list, text } from "./flags.ts";

function parseUrl(url: string): URL {
  if (url.startsWith("http://") && URL.canParse(url)) return new URL(url);
  throw new UserError(`only http:// URLs are supported, not ${JSON.stringify(url)}`);
}

/** A list of etcd's client URLs. */
export const etcdUrls: Flag<[URL, ...URL[]]> = {
  read(given) {
    const [first = "http://localhost:2379", ...others] = list.read(given);
    return [parseUrl(first), ...others.map(parseUrl)];
  },
};

/** Any flag that is not here is refused. */
export const etcdFlags = {
  "data-dir": text("default.etcd"),
  "listen-client-urls": etcdUrls,

  // There is one member, which has no log of its own and never waits for the disk.
  "advertise-client-urls": ignored,
  "auto-compaction-mode": ignored,
  "auto-compaction-retention": ignored,
  "election-timeout": ignored,
  "experimental-watch-progress-notify-interval": ignored,
  "heartbeat-interval": ignored,
  "initial-advertise-peer-urls": ignored,
  "initial-cluster": ignored,
  "initial-cluster-token": ignored,
  "listen-peer-urls": ignored,
  "log-level": ignored,
  "log-outputs": ignored,
  logger: ignored,
  name: ignored,
  "quota-backend-bytes": ignored,
  "snapshot-count": ignored,
  "unsafe-no-fsync": ignoredSwitch,
  "wal-dir": ignored,
  "watch-progress-notify-interval": ignored,
};
