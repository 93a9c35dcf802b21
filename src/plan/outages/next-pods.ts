// Pods that run on, although the next one cannot be made or started.

import {
  configMaps,
  cronJobs,
  jobs,
  limitRanges,
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
  namespaces,
  resourceQuotas,
  secrets,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
} from "../../model/generated/resources.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import { isRolledOut } from "../../workloads/status.ts";
import { podsOf, topLevelWorkloads } from "../../workloads/workload.ts";
import { podSpecPathOf } from "../start/needs.ts";
import { idOf, type OutageCheck } from "./outage.ts";

const admissionResources = [
  resourceQuotas,
  limitRanges,
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
];

export const irreplaceablePods: OutageCheck = ({ after, trials, redactor }, causes) =>
  topLevelWorkloads(after).flatMap((workload) => {
    const failure = trials.after.get(idOf(workload));
    // A rollout that the same thing stops has a finding of its own.
    if (!failure || trials.before.has(idOf(workload)) || !isRolledOut(workload, after)) return [];
    const { problem, need, lacksObject, isDoubtful } = failure;
    const { namespace = "" } = workload.metadata;
    const isRunning = workload.kind !== "CronJob" && podsOf(workload, after).some(isPodActive);
    const isMissingConfig = lacksObject && isRunning && (need?.resource === secrets || need?.resource === configMaps);
    if (isMissingConfig) return [];
    const lead =
      workload.kind === "CronJob"
        ? "The pod of its next run"
        : isRunning
          ? "Its pods run on, but the next one"
          : "Its first pod";
    const ofNamespace = causes.resultFor(namespaces, { name: namespace });
    const ofAdmission = /PodSecurity/.test(problem) ? [ofNamespace] : causes.changesTo(admissionResources, namespace);
    return causes.outage({
      code: "cannot-replace",
      subject: workload,
      path: [...podSpecPathOf(workload), ...(need?.path ?? [])],
      suspects: [
        ...(need ? [causes.resultFor(need.resource, need)] : isDoubtful ? [] : ofAdmission),
        causes.resultOf(workload),
        ofNamespace,
        ...(failure.isOfJobCount ? causes.changesTo([jobs, cronJobs], namespace) : []),
      ],
      message: redactor.scrub(`${lead} ${problem}.`),
      remedy:
        failure.remedy ??
        (need
          ? "Provide it, or remove the reference."
          : "Change the pod template to meet that, in this change or an earlier one."),
      isWarning: isDoubtful,
    });
  });
