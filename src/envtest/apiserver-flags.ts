import { isIP } from "node:net";
import { UserError } from "../model/meta/errors.ts";
import { parseSwitches } from "../model/release/switches.ts";
import type { PortRange } from "../model/settings/settings.ts";
import { etcdUrls } from "./etcd-flags.ts";
import {
  type Flag,
  type FlagValues,
  ignored,
  ignoredSwitch,
  list,
  oneOf,
  only,
  parsed,
  repeated,
  required,
  text,
  toggle,
  wholeNumber,
} from "./flags.ts";

function parseIp(address: string): string {
  if (!isIP(address)) throw new UserError(`${JSON.stringify(address)} is no IP address`);
  return address;
}

/** Reads `FIRST-LAST`, `FIRST+COUNT` or one port. */
function parsePortRange(range: string): PortRange {
  const [, first, sign, second = "0"] = /^(\d+)(?:([-+])(\d+))?$/.exec(range) ?? [];
  if (!first) throw new UserError(`${JSON.stringify(range)} is no range of ports`);
  return { min: Number(first), max: Number(second) + (sign === "-" ? 0 : Number(first)) };
}

const switches = (bareValue?: "true"): Flag<Map<string, boolean>> => ({
  read: (given) => parseSwitches(list.read(given), bareValue),
});

/** kube-apiserver's flags, with upstream's defaults. Any flag that is not here is refused. */
export const apiServerFlags = {
  // Honoured.
  "advertise-address": parsed(parseIp, undefined),
  "allow-privileged": toggle(false),
  "anonymous-auth": toggle(true),
  "api-audiences": list,
  "audit-log-path": text(),
  "audit-policy-file": text(),
  "authorization-mode": list,
  "bind-address": parsed(parseIp, "0.0.0.0"),
  "cert-dir": text("/var/run/kubernetes"),
  "client-ca-file": text(),
  "disable-admission-plugins": list,
  "emulated-version": text(),
  "enable-admission-plugins": list,
  "enable-bootstrap-token-auth": toggle(false),
  "enable-priority-and-fairness": toggle(true),
  "endpoint-reconciler-type": text("lease"),
  "etcd-servers": required(etcdUrls),
  "feature-gates": switches(),
  "max-mutating-requests-inflight": wholeNumber(200),
  "max-requests-inflight": wholeNumber(400),
  "runtime-config": switches("true"),
  "secure-port": wholeNumber(6443, 1, 65_535),
  "service-account-issuer": required(repeated),
  "service-account-key-file": required(repeated),
  "service-account-signing-key-file": required(text()),
  "service-cluster-ip-range": list,
  "service-node-port-range": parsed(parsePortRange, undefined),
  "tls-cert-file": text(),
  "tls-private-key-file": text(),
  "token-auth-file": text(),

  // Accepted with the one value that describes Wherry.
  "audit-log-format": only("json"),
  "audit-log-truncate-enabled": only(false),
  "audit-log-version": only("audit.k8s.io/v1"),
  "default-not-ready-toleration-seconds": only("300"),
  "default-unreachable-toleration-seconds": only("300"),
  "enable-garbage-collector": only(true),
  "etcd-prefix": only("/registry"),
  "event-ttl": only("1h"),
  "goaway-chance": only("0"),
  "service-account-lookup": only(true),
  "storage-backend": only("etcd3"),
  "tls-min-version": only("VersionTLS12"),

  // Without effect: Wherry's audit log is written at once and never rotated.
  "audit-log-batch-buffer-size": ignored,
  "audit-log-batch-max-size": ignored,
  "audit-log-batch-max-wait": ignored,
  "audit-log-batch-throttle-burst": ignored,
  "audit-log-batch-throttle-enable": ignoredSwitch,
  "audit-log-batch-throttle-qps": ignored,
  "audit-log-compress": ignoredSwitch,
  "audit-log-maxage": ignored,
  "audit-log-maxbackup": ignored,
  "audit-log-maxsize": ignored,
  "audit-log-mode": ignored,

  // Without effect: upstream's logging, profiling, caching and tuning.
  "contention-profiling": ignoredSwitch,
  "delete-collection-workers": ignored,
  "etcd-count-metric-poll-period": ignored,
  "etcd-db-metric-poll-interval": ignored,
  "etcd-healthcheck-timeout": ignored,
  "etcd-readycheck-timeout": ignored,
  "lease-reuse-duration-seconds": ignored,
  "livez-grace-period": ignored,
  "log-flush-frequency": ignored,
  "logging-format": ignored,
  profiling: ignoredSwitch,
  "shutdown-send-retry-after": ignoredSwitch,
  "shutdown-watch-termination-grace-period": ignored,
  "storage-media-type": oneOf("application/json", "application/vnd.kubernetes.protobuf", "application/yaml"),
  v: wholeNumber(0),
  vmodule: ignored,
  "watch-cache": ignoredSwitch,
  "watch-cache-sizes": ignored,
};

export type ApiServerFlags = FlagValues<typeof apiServerFlags>;
