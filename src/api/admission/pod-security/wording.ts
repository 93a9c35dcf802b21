// The phrases that Pod Security's messages are built from.
import type {
  Container,
  ObjectMeta,
  PodSecurityContext,
  PodSpec,
  SecurityContext,
} from "../../../model/generated/types.ts";

export interface Subject {
  readonly metadata: ObjectMeta;
  readonly spec: PodSpec;
  /** The init, main and ephemeral containers. */
  readonly containers: readonly Container[];
}

export interface Check {
  readonly reason: string;
  /** The first minor version of Kubernetes whose standard has this check. */
  readonly since?: number;
  /** Gives the detail of a violation, and the reason if that depends on the detail. */
  find(subject: Subject, minorVersion: number): string | { reason: string; detail: string } | undefined;
}

export const plural = (count: number, one: string, many: string) => (count === 1 ? one : many);
export const quoted = (values: Iterable<string>) => [...values].map((value) => `"${value}"`).join(", ");
export const distinct = <T>(values: Iterable<T>) => [...new Set(values)].sort();

/** Names some items after their noun: `container "a"`, or `volumes "a", "b"`. */
export function named(noun: string, items: readonly { name: string }[]): string {
  return `${noun}${plural(items.length, "", "s")} ${quoted(items.map(({ name }) => name))}`;
}

/** The values of a setting that the pod and its containers may each have, where they are not allowed. */
export function badSettings<Value>(
  { spec, containers }: Subject,
  read: (context: PodSecurityContext & SecurityContext) => Value | undefined,
  isAllowed: (value: Value) => boolean,
): { setters: string[]; values: Value[] } | undefined {
  const badIn = (context: PodSecurityContext | SecurityContext | undefined) => {
    const value = context && read(context);
    return value === undefined || isAllowed(value) ? [] : [value];
  };
  const inPod = badIn(spec.securityContext);
  const offenders = containers.filter(({ securityContext }) => badIn(securityContext).length > 0);
  const setters = [...inPod.map(() => "pod"), ...(offenders.length > 0 ? [named("container", offenders)] : [])];
  const values = [...inPod, ...offenders.flatMap(({ securityContext }) => badIn(securityContext))];
  return setters.length > 0 ? { setters, values } : undefined;
}

/** The containers that have offending values, and those values. */
export function offending<Value>({ containers }: Subject, valuesOf: (container: Container) => readonly Value[]) {
  const offenders = containers.filter((container) => valuesOf(container).length > 0);
  if (offenders.length === 0) return undefined;
  const who = named("container", offenders);
  return { who, uses: plural(offenders.length, "uses", "use"), values: distinct(offenders.flatMap(valuesOf)) };
}
