// A Job's status is held to a state machine, because controllers other than the built-in one may write it.

import type { Job, JobStatus } from "../../../model/generated/types.ts";
import { isConditionTrue } from "../../../model/meta/conditions.ts";
import type { Report } from "../../validation/report.ts";
import { overlap, parseIndexes } from "./indexes.ts";

const has = (status: JobStatus, type: string) => isConditionTrue(status.conditions, type);

function validateEnding({ spec, status }: Job, at: Report): void {
  const { startTime, completionTime, active, uncountedTerminatedPods: uncounted } = status;
  const isComplete = has(status, "Complete");
  const isFailed = has(status, "Failed");
  const refuse = (why: string) => at.at("conditions").invalid(status.conditions, why);
  if (isComplete && isFailed) refuse("cannot set Complete=True and Failed=True");
  if (isComplete && has(status, "FailureTarget")) refuse("cannot set Complete=True and FailureTarget=True");
  if (completionTime && !isComplete) at.at("completionTime").invalid(completionTime, "requires Complete=True");
  if (!completionTime && isComplete) at.at("completionTime").required("is needed with Complete=True");
  if (startTime && completionTime && completionTime < startTime)
    at.at("completionTime").invalid(completionTime, "must not be before startTime");
  if (isFailed && !has(status, "FailureTarget")) refuse("cannot set Failed=True without FailureTarget=True");
  if (isComplete && !has(status, "SuccessCriteriaMet"))
    refuse("cannot set Complete=True without SuccessCriteriaMet=True");
  if (!isComplete && !isFailed) return;
  if ((active ?? 0) > 0) at.at("active").invalid(active, "must be 0 for a finished job");
  if (!startTime && !(spec.suspend && spec.completions === 0))
    at.at("startTime").required("is needed for a finished job");
  if (uncounted?.failed || uncounted?.succeeded)
    at.at("uncountedTerminatedPods").invalid(uncounted, "must be empty for a finished job");
}

function validateIndexes({ spec, status }: Job, previous: JobStatus, at: Report): void {
  const { completedIndexes, failedIndexes } = status;
  if (completedIndexes === previous.completedIndexes && failedIndexes === previous.failedIndexes) return;
  if (completedIndexes && spec.completionMode !== "Indexed")
    at.at("completedIndexes").invalid(completedIndexes, "requires an Indexed job");
  if (failedIndexes !== undefined && spec.backoffLimitPerIndex === undefined) {
    at.at("failedIndexes").invalid(failedIndexes, "requires backoffLimitPerIndex");
  }
  const [completed = [], failed = []] = (["completedIndexes", "failedIndexes"] as const).map((field) => {
    const indexes = spec.completions === undefined ? [] : parseIndexes(status[field] ?? "", spec.completions);
    if (typeof indexes !== "string") return indexes;
    if (status[field] !== previous[field]) at.at(field).invalid(status[field], indexes);
    return [];
  });
  if (overlap(completed, failed)) at.at("failedIndexes").invalid(failedIndexes, "must not overlap completedIndexes");
}

function validateProgress({ spec, status }: Job, previous: JobStatus, at: Report): void {
  const refuse = (why: string) => at.at("conditions").invalid(status.conditions, why);
  for (const type of ["Failed", "Complete", "FailureTarget"]) {
    if (has(previous, type) && !has(status, type)) refuse(`cannot take back ${type}=True`);
  }
  // An Indexed job that is scaled down forgets the indexes that it no longer has.
  const isElastic = spec.completionMode === "Indexed" && spec.completions === spec.parallelism;
  for (const counter of isElastic ? (["failed"] as const) : (["failed", "succeeded"] as const)) {
    if ((status[counter] ?? 0) < (previous[counter] ?? 0))
      at.at(counter).invalid(status[counter] ?? 0, "cannot decrease");
  }
  if (previous.completionTime && status.completionTime) at.immutableFields(status, previous, "completionTime");
  if (
    previous.startTime &&
    status.startTime !== previous.startTime &&
    !spec.suspend &&
    !(has(previous, "Suspended") && !has(status, "Suspended"))
  ) {
    const why = "cannot be changed or removed unless the job is suspended";
    if (at.release.minor >= 36) at.at("startTime").invalid(status.startTime, why);
    else at.at("startTime").required(why);
  }
  const wasMet = has(previous, "SuccessCriteriaMet");
  const isMet = has(status, "SuccessCriteriaMet");
  if (wasMet && !isMet) refuse("cannot take back SuccessCriteriaMet=True");
  if (has(previous, "Complete") && !wasMet && isMet) refuse("cannot set SuccessCriteriaMet=True after Complete=True");
}

export function validateJobStatus(job: Job, root: Report, previous: Job): void {
  const { status } = job;
  const at = root.at("status");
  at.nonNegativeFields(status, "active", "succeeded", "failed", "ready", "terminating");
  const uids = new Set<string>();
  for (const outcome of ["succeeded", "failed"] as const) {
    at.at("uncountedTerminatedPods")
      .at(outcome)
      .each(status.uncountedTerminatedPods?.[outcome], (uid, at) => {
        if (uid) at.unique(uid, uids);
        else at.invalid(uid, "must not be empty");
      });
  }
  validateEnding(job, at);
  validateIndexes(job, previous.status, at);
  if ((status.terminating ?? 0) > 0 && (has(status, "Complete") || has(status, "Failed"))) {
    at.at("terminating").invalid(status.terminating, "must be 0 for a finished job");
  }
  if (status.ready !== undefined && status.ready > (status.active ?? 0))
    at.at("ready").invalid(status.ready, "cannot exceed active");
  for (const type of has(status, "SuccessCriteriaMet") ? ["Failed", "FailureTarget"] : []) {
    if (has(status, type))
      at.at("conditions").invalid(status.conditions, `cannot set SuccessCriteriaMet=True and ${type}=True`);
  }
  validateProgress(job, previous.status, at);
}
