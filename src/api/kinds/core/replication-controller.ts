import { replicationControllers } from "../../../model/generated/resources.ts";
import type { ReplicationController } from "../../../model/generated/types.ts";
import { formatSelector } from "../../../model/meta/label-selector.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { containerColumns, labelsCell } from "../../columns.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { replicaColumns, validateReplicaCounts } from "../apps/replica-set.ts";
import { validateRunsForever, validateSelectsTemplate } from "../apps/workload.ts";
import { withChanges } from "../defaults.ts";
import { podSpecDefaults } from "../pod-spec/defaults.ts";
import { templateHints } from "../pod-spec/hints.ts";
import { validatePodTemplate } from "../pod-spec/spec.ts";
import { hostnameWarnings, podWarnings } from "../pod-spec/warnings.ts";

function defaultController(controller: ReplicationController): ReplicationController {
  const labels = controller.spec.template?.metadata.labels;
  return withChanges(controller, {
    metadata: withDefaults(controller.metadata, { labels }),
    spec: withDefaults(controller.spec, { replicas: 1, selector: labels }),
  });
}

export const replicationControllerKind = defineKind<ReplicationController>({
  resource: replicationControllers,
  defaults: { ...podSpecDefaults, ReplicationController: defaultController },
  isNewGeneration: specChanged,
  validate({ spec }, root, previous) {
    if (spec === previous?.spec) return;
    const { selector, template } = spec;
    const at = root.at("spec");
    at.nonNegativeFields(spec, "minReadySeconds");
    at.requiredFields(spec, "selector");
    at.nonNegativeFields(spec, "replicas");
    if (!template) return at.at("template").required();
    validateSelectsTemplate({ selector: { matchLabels: selector }, template }, at);
    validatePodTemplate(template, at.at("template"));
    validateRunsForever(template, at.at("template"));
  },
  warnings({ metadata, spec }, previous, release) {
    // On an update, upstream warns about the template that is being replaced.
    const { template } = previous?.spec ?? spec;
    return [
      ...(previous ? [] : hostnameWarnings(metadata, "Pod names and hostnames")),
      ...(template && spec !== previous?.spec ? podWarnings(template, release, "spec.template") : []),
    ];
  },
  hints: { ...templateHints(), "spec.strategy": "a ReplicationController does not roll out changes; use a Deployment" },
  // Upstream's default dates from before garbage collection. kubectl always asks for another policy.
  defaultPropagation: "Orphan",
  subresources: {
    scale: {
      type: "scale",
      replicasPath: ["spec", "replicas"],
      observe: ({ spec, status }) => ({
        replicas: status.replicas,
        selector: formatSelector({ matchLabels: spec.selector }),
      }),
    },
    status: statusSubresource<ReplicationController>({ validate: validateReplicaCounts }),
  },
  selectableFields: { "status.replicas": ({ status }) => status.replicas },
  columns: [
    ...replicaColumns,
    ...containerColumns<ReplicationController>(({ spec }) => spec.template?.spec),
    { name: "Selector", wide: true, cell: ({ spec }) => labelsCell(spec.selector) },
  ],
});
