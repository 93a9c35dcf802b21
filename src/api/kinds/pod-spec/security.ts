// Security contexts, of containers and of the pod.
import type {
  AppArmorProfile,
  PodSpec,
  SeccompProfile,
  SecurityContext,
  Sysctl,
  WindowsSecurityContextOptions,
} from "../../../model/generated/types.ts";
import { dnsSubdomain, type Format } from "../../../model/values/names.ts";
import { descendingPath, INT32_MAX, problems } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";

const profileTypes = ["Localhost", "RuntimeDefault", "Unconfined"];

function validateSeccomp(profile: SeccompProfile | undefined, at: Report): void {
  if (!profile) return;
  const { type, localhostProfile } = profile;
  at.at("type").requiredOneOf(type, profileTypes);
  const path = at.at("localhostProfile");
  if (type !== "Localhost") {
    if (localhostProfile !== undefined) path.invalid(localhostProfile, "can only be set when the type is Localhost");
  } else if (localhostProfile === undefined) path.required("must be set when the type is Localhost");
  else path.format(localhostProfile, descendingPath);
}

export function validateAppArmor(profile: AppArmorProfile | undefined, at: Report): void {
  if (!profile) return;
  const { type, localhostProfile } = profile;
  const path = at.at("localhostProfile");
  if (!profileTypes.includes(type)) at.at("type").requiredOneOf(type, profileTypes);
  else if (type !== "Localhost") {
    if (localhostProfile !== undefined) path.invalid(localhostProfile, "can only be set when the type is Localhost");
  } else if (!localhostProfile) path.required("must be set when the type is Localhost");
  else if (localhostProfile.trim() !== localhostProfile)
    path.invalid(localhostProfile, "must not be padded with whitespace");
  else path.atMostBytes(localhostProfile, 4095);
}

const windowsUserName: Format = (text) => {
  const parts = text.split("\\");
  if (text === "") return ["cannot be an empty string"];
  if (/\p{Cc}/u.test(text)) return ["cannot contain control characters"];
  if (parts.length > 2) return ["cannot contain more than one backslash"];
  const [user = "", domain] = parts.reverse();
  const isNetBios = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/.test(domain ?? "");
  const isDns = (domain ?? "").split(".").every((label) => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i.test(label));
  return problems(
    [(domain ?? "").length >= 256, "the domain must be under 256 characters"],
    [domain !== undefined && !isNetBios && !isDns, "the domain must be a NetBIOS or DNS name"],
    [user === "", "the user cannot be empty"],
    [user.length > 104, "the user must be no more than 104 characters"],
    [/^[. ]+$/.test(user), "the user cannot consist of periods and spaces"],
    [/["/\\:;|=,+*?<>@[\]]/.test(user), 'the user cannot contain any of "/\\:;|=,+*?<>@[]'],
  );
};

function validateWindowsOptions(options: WindowsSecurityContextOptions | undefined, at: Report): void {
  const { gmsaCredentialSpecName: name, gmsaCredentialSpec: credentials, runAsUserName: user } = options ?? {};
  if (name !== undefined) at.at("gmsaCredentialSpecName").format(name, dnsSubdomain);
  if (credentials !== undefined && (credentials === "" || credentials.length > 64 * 1024)) {
    at.at("gmsaCredentialSpec").invalid(credentials, "must be neither empty nor over 64 KiB");
  }
  if (user !== undefined) at.at("runAsUserName").format(user, windowsUserName);
}

export function validateSecurityContext(context: SecurityContext | undefined, spec: PodSpec, at: Report): void {
  if (!context) return;
  at.at("runAsUser").within(context.runAsUser, 0, INT32_MAX);
  at.at("runAsGroup").within(context.runAsGroup, 0, INT32_MAX);
  at.at("procMount").oneOf(context.procMount, ["Default", "Unmasked"]);
  if (context.procMount === "Unmasked" && spec.hostUsers !== false) {
    at.at("procMount").invalid("Unmasked", "`hostUsers` must be false to use `Unmasked`");
  }
  validateSeccomp(context.seccompProfile, at.at("seccompProfile"));
  if (context.allowPrivilegeEscalation === false) {
    const conflict = (what: string) =>
      at.invalid(context, `cannot set \`allowPrivilegeEscalation\` to false and ${what}`);
    if (context.privileged) conflict("`privileged` to true");
    if (context.capabilities?.add?.includes("CAP_SYS_ADMIN")) conflict("add CAP_SYS_ADMIN");
  }
  validateWindowsOptions(context.windowsOptions, at.at("windowsOptions"));
  validateAppArmor(context.appArmorProfile, at.at("appArmorProfile"));
}

const sysctlName = /^[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?(?:[./][a-z0-9](?:[-_a-z0-9]*[a-z0-9])?)*$/;
const ipcSysctl = /^(kernel[./](sem$|shm|msg)|fs[./]mqueue[./])/;

function validateSysctls(sysctls: readonly Sysctl[] | undefined, spec: PodSpec, list: Report): void {
  const names = new Set<string>();
  list.each(sysctls, ({ name }, entry) => {
    const at = entry.at("name");
    if (!name) at.required();
    else if (name.length > 253 || !sysctlName.test(name))
      at.invalid(name, "must be a name such as kernel.shm_rmid_forced");
    else at.unique(name, names);
    if (spec.hostNetwork && /^net[./]/.test(name)) at.invalid(name, "may not be specified when 'hostNetwork' is true");
    if (spec.hostIPC && ipcSysctl.test(name)) at.invalid(name, "may not be specified when 'hostIPC' is true");
  });
}

export function validatePodSecurityContext(spec: PodSpec, at: Report): void {
  const context = spec.securityContext ?? {};
  for (const id of ["fsGroup", "runAsUser", "runAsGroup"] as const) at.at(id).within(context[id], 0, INT32_MAX);
  at.at("supplementalGroups").each(context.supplementalGroups, (id, at) => at.within(id, 0, INT32_MAX));
  if (spec.shareProcessNamespace && spec.hostPID) {
    at.at("shareProcessNamespace").invalid(true, "cannot be enabled together with hostPID");
  }
  validateSysctls(context.sysctls, spec, at.at("sysctls"));
  at.at("fsGroupChangePolicy").oneOf(context.fsGroupChangePolicy, ["Always", "OnRootMismatch"]);
  validateSeccomp(context.seccompProfile, at.at("seccompProfile"));
  validateWindowsOptions(context.windowsOptions, at.at("windowsOptions"));
  validateAppArmor(context.appArmorProfile, at.at("appArmorProfile"));
  at.at("supplementalGroupsPolicy").oneOf(context.supplementalGroupsPolicy, ["Merge", "Strict"]);
  at.at("seLinuxChangePolicy").oneOf(context.seLinuxChangePolicy, ["Recursive"]);
}
