// The Pod Security Standards, in the order in which upstream reports them.
import type { Container } from "../../../model/generated/types.ts";
import { isSafeSysctl } from "../../../model/kinds/sysctls.ts";
import { badSettings, type Check, distinct, named, offending, plural, quoted, type Subject } from "./wording.ts";

const words = (text: string) => text.split(" ");
const defaultCapabilities = words(
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT",
);
/** The values that a list allows in a version, from the values that each minor version added. */
const growing = (added: Record<number, string[]>) => (minorVersion: number) =>
  Object.entries(added).flatMap(([since, values]) => (Number(since) <= minorVersion ? values : []));
const seLinuxTypesIn = growing({
  0: ["", ...words("container_t container_init_t container_kvm_t")],
  31: ["container_engine_t"],
});
const safeVolumes = words(
  "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret",
);

const isConfined = (type: string) => type === "RuntimeDefault" || type === "Localhost";
const when = (holds: boolean | undefined) => (holds ? [true] : []);
const addedBeyond = (allowed: readonly string[]) => (container: Container) =>
  container.securityContext?.capabilities?.add?.filter((capability) => !allowed.includes(capability)) ?? [];

function capabilitiesDetail(subject: Subject, allowed: readonly string[]): string | undefined {
  const bad = offending(subject, addedBeyond(allowed));
  return bad && `${bad.who} must not include ${quoted(bad.values)} in securityContext.capabilities.add`;
}

function seccompDetail(subject: Subject): string | undefined {
  const bad = badSettings(subject, (context) => context.seccompProfile?.type, isConfined);
  return (
    bad &&
    `${bad.setters.join(" and ")} must not set securityContext.seccompProfile.type to ${quoted(distinct(bad.values))}`
  );
}

const appArmor: Check = {
  reason: "forbidden AppArmor profile",
  find(subject) {
    const bad = badSettings(subject, (context) => context.appArmorProfile?.type, isConfined);
    const annotations = Object.entries(subject.metadata.annotations ?? {})
      .filter(
        ([key, value]) =>
          key.startsWith("container.apparmor.security.beta.kubernetes.io/") &&
          !/^(runtime\/default$|localhost\/|$)/.test(value),
      )
      .map(([key, value]) => `${key}="${value}"`);
    const values = [...distinct(bad?.values ?? []), ...annotations];
    if (values.length === 0) return undefined;
    const setters = [
      ...(bad?.setters ?? []),
      ...(annotations.length > 0 ? [plural(annotations.length, "annotation", "annotations")] : []),
    ];
    const detail = `${setters.join(" and ")} must not set AppArmor profile type to ${quoted(values)}`;
    return { reason: plural(values.length, this.reason, `${this.reason}s`), detail };
  },
};

const capabilities: Check = {
  reason: "non-default capabilities",
  find: (subject) => capabilitiesDetail(subject, defaultCapabilities),
};

const hostNamespaces: Check = {
  reason: "host namespaces",
  find: ({ spec }) =>
    (["hostNetwork", "hostPID", "hostIPC"] as const)
      .flatMap((field) => (spec[field] ? `${field}=true` : []))
      .join(", "),
};

const hostPaths: Check = {
  reason: "hostPath volumes",
  find({ spec: { volumes = [] } }) {
    const bad = volumes.filter(({ hostPath }) => hostPath);
    return bad.length > 0 ? named("volume", bad) : undefined;
  },
};

const hostPorts: Check = {
  reason: "hostPort",
  find(subject) {
    const bad = offending(subject, ({ ports = [] }) => ports.flatMap(({ hostPort }) => hostPort ?? []));
    return (
      bad && `${bad.who} ${bad.uses} ${plural(bad.values.length, "hostPort", "hostPorts")} ${bad.values.join(", ")}`
    );
  },
};

const probeHosts: Check = {
  reason: "probe or lifecycle host",
  since: 34,
  find(subject) {
    const bad = offending(subject, ({ livenessProbe, readinessProbe, startupProbe, lifecycle }) =>
      [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].flatMap(
        (each) => each?.httpGet?.host ?? each?.tcpSocket?.host ?? [],
      ),
    );
    return bad && `${bad.who} ${bad.uses} ${this.reason}${plural(bad.values.length, "", "s")} ${quoted(bad.values)}`;
  },
};

const privileged: Check = {
  reason: "privileged",
  find(subject) {
    const bad = offending(subject, ({ securityContext }) => when(securityContext?.privileged));
    return bad && `${bad.who} must not set securityContext.privileged=true`;
  },
};

const procMount: Check = {
  reason: "procMount",
  find(subject) {
    const bad = offending(subject, ({ securityContext: { procMount = "Default" } = {} }) =>
      procMount === "Default" ? [] : [procMount],
    );
    return bad && `${bad.who} must not set securityContext.procMount to ${quoted(bad.values)}`;
  },
};

const seLinux: Check = {
  reason: "seLinuxOptions",
  find(subject, minorVersion) {
    const seLinuxTypes = seLinuxTypesIn(minorVersion);
    const bad = badSettings(
      subject,
      (context) => context.seLinuxOptions,
      ({ type = "", user, role }) => seLinuxTypes.includes(type) && !user && !role,
    );
    if (!bad) return undefined;
    const types = distinct(bad.values.map(({ type = "" }) => type)).filter((type) => !seLinuxTypes.includes(type));
    const faults = [
      ...(types.length > 0 ? [`${plural(types.length, "type", "types")} ${quoted(types)}`] : []),
      ...(["user", "role"] as const)
        .filter((field) => bad.values.some((each) => each[field]))
        .map((field) => `${field} may not be set`),
    ];
    return `${bad.setters.join(" and ")} set forbidden securityContext.seLinuxOptions: ${faults.join("; ")}`;
  },
};

const seccomp: Check = { reason: "seccompProfile", find: seccompDetail };

const sysctls: Check = {
  reason: "forbidden sysctls",
  find: ({ spec }, minorVersion) =>
    spec.securityContext?.sysctls
      ?.map(({ name }) => name)
      .filter((name) => !isSafeSysctl(name, minorVersion))
      .join(", "),
};

const hostProcess: Check = {
  reason: "hostProcess",
  find(subject) {
    const bad = badSettings(
      subject,
      (context) => context.windowsOptions?.hostProcess,
      (isSet) => !isSet,
    );
    return bad && `${bad.setters.join(" and ")} must not set securityContext.windowsOptions.hostProcess=true`;
  },
};

/** Windows has none of these settings, which the standard has allowed for since 1.25. */
const linuxOnly = (check: Check): Check => ({
  ...check,
  find: (subject, minorVersion) =>
    subject.spec.os?.name === "windows" && minorVersion >= 25 ? undefined : check.find(subject, minorVersion),
});

/** Root in a user namespace has no power over the host, which the standard has allowed for since 1.35. */
const hostUsersOnly = (check: Check): Check => ({
  ...check,
  find: (subject, minorVersion) =>
    subject.spec.hostUsers === false && minorVersion >= 35 ? undefined : check.find(subject, minorVersion),
});

const hostProcMount = hostUsersOnly(procMount);
const anyProcMount: Check = { ...procMount, since: 35 };

const escalation = linuxOnly({
  reason: "allowPrivilegeEscalation != false",
  since: 8,
  find(subject) {
    const bad = offending(subject, ({ securityContext }) => when(securityContext?.allowPrivilegeEscalation !== false));
    return bad && `${bad.who} must set securityContext.allowPrivilegeEscalation=false`;
  },
});

const droppedCapabilities = linuxOnly({
  reason: "unrestricted capabilities",
  since: 22,
  find(subject) {
    const keeping = offending(subject, ({ securityContext }) =>
      when(!securityContext?.capabilities?.drop?.includes("ALL")),
    );
    const details = [
      keeping && `${keeping.who} must set securityContext.capabilities.drop=["ALL"]`,
      capabilitiesDetail(subject, ["NET_BIND_SERVICE"]),
    ];
    return details.filter(Boolean).join("; ");
  },
});

const volumeTypes: Check = {
  reason: "restricted volume types",
  find({ spec: { volumes = [] } }) {
    const typesOf = (volume: object) => Object.keys(volume).filter((type) => !safeVolumes.includes(type));
    const bad = volumes.filter((volume) => typesOf(volume).length > 0);
    const types = distinct(bad.flatMap(typesOf));
    if (bad.length === 0) return undefined;
    return `${named("volume", bad)} ${plural(bad.length, "uses", "use")} restricted volume ${plural(types.length, "type", "types")} ${quoted(types)}`;
  },
};

const nonRoot: Check = {
  reason: "runAsNonRoot != true",
  find(subject) {
    const denying = badSettings(subject, (context) => context.runAsNonRoot, Boolean);
    if (denying) return `${denying.setters.join(" and ")} must not set securityContext.runAsNonRoot=false`;
    const silent = offending(subject, ({ securityContext }) =>
      when(!securityContext?.runAsNonRoot && !subject.spec.securityContext?.runAsNonRoot),
    );
    return silent && `pod or ${silent.who} must set securityContext.runAsNonRoot=true`;
  },
};

const rootUser: Check = {
  reason: "runAsUser=0",
  since: 23,
  find(subject) {
    const bad = badSettings(subject, (context) => context.runAsUser, Boolean);
    return bad && `${bad.setters.join(" and ")} must not set runAsUser=0`;
  },
};

const statedSeccomp = linuxOnly({
  reason: "seccompProfile",
  since: 19,
  find(subject) {
    const silent = offending(subject, ({ securityContext }) =>
      when(!securityContext?.seccompProfile && !subject.spec.securityContext?.seccompProfile),
    );
    return (
      seccompDetail(subject) ??
      (silent && `pod or ${silent.who} must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"`)
    );
  },
});

const baseline = [
  appArmor,
  capabilities,
  hostNamespaces,
  hostPaths,
  hostPorts,
  probeHosts,
  privileged,
  hostProcMount,
  seLinux,
  seccomp,
  sysctls,
  hostProcess,
];
const restricted = [
  escalation,
  droppedCapabilities,
  anyProcMount,
  volumeTypes,
  hostUsersOnly(nonRoot),
  hostUsersOnly(rootUser),
  statedSeccomp,
];
const stricterForms = new Map([
  [capabilities, droppedCapabilities],
  [hostPaths, volumeTypes],
  [hostProcMount, anyProcMount],
  [seccomp, statedSeccomp],
]);

export function violationsOf(
  subject: Subject,
  level: string,
  minorVersion: number,
): { reason: string; detail: string }[] {
  const all = level === "restricted" ? [...baseline, ...restricted] : level === "baseline" ? baseline : [];
  const checks = all.filter(({ since = 0 }) => since <= minorVersion);
  return checks
    .filter((check) => !checks.includes(stricterForms.get(check) as Check))
    .flatMap((check) => {
      const found = check.find(subject, minorVersion);
      return typeof found === "object" ? found : found ? { reason: check.reason, detail: found } : [];
    });
}
