import { pods, priorityClasses } from "../../model/generated/resources.ts";
import type { Pod, PriorityClass } from "../../model/generated/types.ts";
import { forbidden } from "../../model/meta/errors.ts";
import type { Storage } from "../storage.ts";
import { type AdmissionPlugin, only, refusal } from "./plugin.ts";

function defaultClass(storage: Storage): PriorityClass | undefined {
  return [...storage.list(priorityClasses)].filter((each) => each.globalDefault).sort((a, b) => a.value - b.value)[0];
}

function withPriority(pod: Pod, storage: Storage, refuse: (why: string) => Error): Pod {
  const { priorityClassName: name } = pod.spec;
  const found = name ? storage.get(priorityClasses, { name }) : defaultClass(storage);
  if (name && !found) throw refuse(`no PriorityClass with name ${name} was found`);
  const { value: priority = 0, preemptionPolicy = "PreemptLowerPriority" } = found ?? {};
  const computed = (value: unknown) =>
    `priority admission controller computed ${value} from the given PriorityClass name`;
  if ((pod.spec.priority ?? priority) !== priority) {
    throw refuse(
      `the integer value of priority (${pod.spec.priority}) must not be provided in pod spec; ${computed(priority)}`,
    );
  }
  if ((pod.spec.preemptionPolicy ?? preemptionPolicy) !== preemptionPolicy) {
    const given = `the string value of PreemptionPolicy (${pod.spec.preemptionPolicy})`;
    throw refuse(`${given} must not be provided in pod spec; ${computed(preemptionPolicy)}`);
  }
  return { ...pod, spec: { ...pod.spec, priorityClassName: found?.metadata.name, priority, preemptionPolicy } };
}

/** Turns a pod's class into its priority, and allows one default class. */
export const priority: AdmissionPlugin = {
  concerns: only(pods, priorityClasses),
  mutate(admission, { storage }) {
    const { resource, object, previous } = admission;
    if (resource.id !== pods.id || !object) return undefined;
    const pod = object as Pod;
    if (!previous) return withPriority(pod, storage, (why) => refusal(admission, why));
    if (pod.spec.priority !== undefined && pod.spec.preemptionPolicy) return undefined;
    // A manifest that is sent again does not hold what admission added the first time.
    const { priority, preemptionPolicy } = (previous as Pod).spec;
    return { ...pod, spec: { priority, preemptionPolicy, ...pod.spec } };
  },
  validate({ resource, object, name }, { storage }) {
    if (resource.id !== priorityClasses.id || !(object as PriorityClass | undefined)?.globalDefault) return;
    const other = defaultClass(storage)?.metadata.name;
    if (!other || other === name) return;
    throw forbidden(resource, name, `PriorityClass ${other} is already marked as default. Only one default can exist`);
  },
};
