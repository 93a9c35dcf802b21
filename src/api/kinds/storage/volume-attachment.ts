import { volumeAttachments } from "../../../model/generated/resources.ts";
import type { VolumeAttachment, VolumeAttachmentSpec } from "../../../model/generated/types.ts";
import { dnsSubdomain } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { bareStatusSubresource, defineKind } from "../../kind.ts";
import { validateDriverName } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { validateVolumeSpec } from "../core/persistent-volume.ts";
import { storageDefaults } from "../pod-spec/defaults.ts";

function validateSpec(spec: VolumeAttachmentSpec, at: Report, checksNames: boolean): void {
  const { persistentVolumeName: name, inlineVolumeSpec: inline } = spec.source;
  const exactlyOne = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
  at.requiredFields(spec, "attacher");
  const isAttacherFirst = at.release.minor >= 36;
  if (checksNames && isAttacherFirst) validateDriverName(spec.attacher, at.at("attacher"));
  if (inline && name !== undefined) at.at("source").forbidden(exactlyOne);
  else if (inline) validateVolumeSpec(inline, true, at.at("source.inlineVolumeSpec"));
  else if (name === undefined) at.at("source").required(exactlyOne);
  else if (!name) at.at("source.persistentVolumeName").required();
  at.at("nodeName").format(spec.nodeName, dnsSubdomain);
  if (!checksNames) return;
  if (!isAttacherFirst) validateDriverName(spec.attacher, at.at("attacher"));
  if (name !== undefined) at.at("source.persistentVolumeName").format(name, dnsSubdomain);
}

export const volumeAttachmentKind = defineKind<VolumeAttachment>({
  resource: volumeAttachments,
  defaults: storageDefaults,
  validate({ spec }, at, previous) {
    const checksNames = !previous || (at.release.minor >= 36 && spec !== previous.spec);
    validateSpec(spec, at.at("spec"), checksNames);
    if (previous) at.at("spec").immutable(spec, previous.spec);
  },
  requiresResourceVersion: true,
  returnsDeleted: true,
  subresources: {
    status: bareStatusSubresource<VolumeAttachment>(({ status }, at) => {
      at.at("status.attachmentMetadata").atMostBytes(
        Object.entries(status.attachmentMetadata ?? {})
          .flat()
          .join(""),
        256 * 1024,
      );
      for (const error of ["attachError", "detachError"] as const) {
        at.at(`status.${error}.message`).atMostBytes(status[error]?.message, 1024);
        at.at(`status.${error}.errorCode`).nonNegative(status[error]?.errorCode);
      }
    }),
  },
  columns: [
    nameColumn,
    { name: "Attacher", format: "name", cell: ({ spec }) => spec.attacher },
    { name: "PV", cell: ({ spec }) => spec.source.persistentVolumeName ?? "" },
    { name: "Node", cell: ({ spec }) => spec.nodeName },
    { name: "Attached", type: "boolean", cell: ({ status }) => status.attached },
    ageColumn,
  ],
});
