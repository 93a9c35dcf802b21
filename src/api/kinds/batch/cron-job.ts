import { cronJobs } from "../../../model/generated/resources.ts";
import type { CronJob, CronJobSpec } from "../../../model/generated/types.ts";
import { messageOf } from "../../../model/meta/errors.ts";
import { isTimeZone, parseSchedule } from "../../../model/values/cron.ts";
import { ageColumn, ageOf, containerColumns, nameColumn, orNone, selectorCell } from "../../columns.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";
import { templateHints } from "../pod-spec/hints.ts";
import { hostnameWarnings, podWarnings } from "../pod-spec/warnings.ts";
import { jobSpecDefaults, validateJobSpec } from "./job-spec.ts";

/** A Job's name adds 11 characters, and must fit in a label. */
const NAME_LENGTH_MAX = 52;

function validateSchedule(schedule: string, at: Report): void {
  if (!schedule) return at.required();
  try {
    parseSchedule(schedule);
  } catch (error) {
    at.invalid(schedule, messageOf(error));
  }
  if (schedule.includes("TZ")) at.invalid(schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
}

function validateSpec(spec: CronJobSpec, previous: CronJobSpec | undefined, at: Report): void {
  const { schedule, timeZone, jobTemplate } = spec;
  if (schedule !== previous?.schedule) validateSchedule(schedule, at.at("schedule"));
  at.nonNegativeFields(spec, "startingDeadlineSeconds");
  if (timeZone !== undefined && timeZone !== previous?.timeZone && !isTimeZone(timeZone)) {
    at.at("timeZone").invalid(timeZone, "must name a zone of the IANA database, such as Europe/Paris");
  }
  at.at("concurrencyPolicy").oneOf(spec.concurrencyPolicy, ["Allow", "Forbid", "Replace"]);
  const job = at.at("jobTemplate.spec");
  validateJobSpec(jobTemplate.spec, job);
  if (jobTemplate.spec.selector)
    job.at("selector").invalid(jobTemplate.spec.selector, "`selector` will be auto-generated");
  if (jobTemplate.spec.manualSelector) job.at("manualSelector").unsupported(true, [false]);
  at.nonNegativeFields(spec, "successfulJobsHistoryLimit", "failedJobsHistoryLimit");
}

export const cronJobKind = defineKind<CronJob>({
  resource: cronJobs,
  defaults: {
    ...jobSpecDefaults,
    CronJobSpec: filling({
      concurrencyPolicy: "Allow",
      suspend: false,
      successfulJobsHistoryLimit: 3,
      failedJobsHistoryLimit: 1,
    }),
  },
  isNewGeneration: specChanged,
  validate({ metadata: { name = "" }, spec }, at, previous) {
    if (spec !== previous?.spec) validateSpec(spec, previous?.spec, at.at("spec"));
    if (!previous && name.length > NAME_LENGTH_MAX)
      at.at("metadata.name").invalid(name, `must be no more than ${NAME_LENGTH_MAX} characters`);
  },
  warnings: ({ metadata, spec }, previous, release) => [
    ...(previous ? [] : hostnameWarnings(metadata, "Pod names and hostnames")),
    ...(spec === previous?.spec
      ? []
      : podWarnings(spec.jobTemplate.spec.template, release, "spec.jobTemplate.spec.template")),
  ],
  hints: {
    ...templateHints("spec.jobTemplate.spec"),
    "spec.template": "a CronJob keeps its pod template under spec.jobTemplate.spec.template",
    "spec.backoffLimit": "backoffLimit belongs under spec.jobTemplate.spec",
    "spec.timezone": "the field is spelled spec.timeZone",
  },
  subresources: { status: statusSubresource() },
  columns: [
    nameColumn,
    { name: "Schedule", cell: ({ spec }) => spec.schedule },
    { name: "Timezone", cell: ({ spec }) => orNone(spec.timeZone) },
    { name: "Suspend", type: "boolean", cell: ({ spec }) => (spec.suspend ? "True" : "False") },
    { name: "Active", type: "integer", cell: ({ status }) => status.active?.length ?? 0 },
    {
      name: "Last Schedule",
      cell: ({ status }, nowMs) => orNone(status.lastScheduleTime && ageOf(status.lastScheduleTime, nowMs)),
    },
    ageColumn,
    ...containerColumns<CronJob>(({ spec }) => spec.jobTemplate.spec.template.spec),
    { name: "Selector", wide: true, cell: ({ spec }) => selectorCell(spec.jobTemplate.spec.selector) },
  ],
});
