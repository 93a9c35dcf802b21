import { nodes } from "../../model/generated/resources.ts";
import type { Node } from "../../model/generated/types.ts";
import { withMetadata } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import { normal } from "../../reconcile/event-recorder.ts";
import { note, update } from "../runner/actions.ts";
import { type Controller, objectController, trigger } from "../runner/controller.ts";

const CACHE_TTL = "node.alpha.kubernetes.io/ttl";

/** Older manifests select nodes by the beta labels, so those follow the stable ones. */
function labelsOf({ metadata: { labels } }: Node) {
  const twins = ["os", "arch"].flatMap((name) => {
    const value = labels?.[`kubernetes.io/${name}`];
    return value === undefined ? [] : [[`beta.kubernetes.io/${name}`, value] as const];
  });
  return labels && { ...labels, ...Object.fromEntries(twins) };
}

/** Completes a Node's metadata, and announces its coming and going. The annotation marks one that was announced. */
export function nodeRegistrationController(): Controller {
  const departed = new Map<string, Node>();
  return objectController({
    name: "node-lifecycle",
    component: "node-controller",
    resource: nodes,
    wakesOn: ({ previous, next }) => previous?.metadata.labels !== next?.metadata.labels,
    triggers: [
      trigger(nodes, ({ previous, next, object: { metadata } }) => {
        if (next) departed.delete(metadata.name);
        else if (previous) departed.set(metadata.name, previous);
        return previous && next ? undefined : [metadata.name];
      }),
    ],
    decide(node) {
      const { name, annotations } = node.metadata;
      const labels = labelsOf(node);
      const isNew = annotations?.[CACHE_TTL] === undefined;
      if (!isNew && deepEqual(labels, node.metadata.labels)) return {};
      const onSuccess = () =>
        isNew ? normal(node, "RegisteredNode", `Node ${name} event: Registered Node ${name} in Controller`) : undefined;
      const completed = withMetadata(node, { labels, annotations: { [CACHE_TTL]: "0", ...annotations } });
      return {
        reason: isNew ? "the node is new" : "the node's beta labels must follow its stable ones",
        steps: [update(nodes, completed, { onSuccess })],
      };
    },
    decideMissing({ name }) {
      const node = departed.get(name);
      departed.delete(name);
      const message = `Node ${name} event: Removing Node ${name} from Controller`;
      return node ? { reason: "the node was deleted", steps: [note(normal(node, "RemovingNode", message))] } : {};
    },
  });
}
