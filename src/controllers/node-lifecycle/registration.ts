import { nodes } from "../../model/generated/resources.ts";
import type { Node } from "../../model/generated/types.ts";
import { withMetadata } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import { normal } from "../../reconcile/event-recorder.ts";
import { recordEvent, update } from "../runner/actions.ts";
import { type Controller, objectController, trigger } from "../runner/controller.ts";

const CACHE_TTL = "node.alpha.kubernetes.io/ttl";

/**
 * A node's labels, with the beta `os` and `arch` labels copied from the stable ones. Older manifests select by them.
 */
function labelsOf({ metadata: { labels } }: Node) {
  const betaLabels = ["os", "arch"].flatMap((name) => {
    const value = labels?.[`kubernetes.io/${name}`];
    return value === undefined ? [] : [[`beta.kubernetes.io/${name}`, value] as const];
  });
  return labels && { ...labels, ...Object.fromEntries(betaLabels) };
}

/**
 * Completes a Node's metadata, and records an event when it comes or goes. The TTL annotation marks a node that has had
 * the first event.
 */
export function nodeRegistrationController(): Controller {
  const deletedNodes = new Map<string, Node>();
  return objectController({
    name: "node-lifecycle",
    component: "node-controller",
    resource: nodes,
    wakesOn: ({ previous, next }) => previous?.metadata.labels !== next?.metadata.labels,
    triggers: [
      trigger(nodes, ({ previous, next, object: { metadata } }) => {
        if (next) deletedNodes.delete(metadata.name);
        else if (previous) deletedNodes.set(metadata.name, previous);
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
      const node = deletedNodes.get(name);
      deletedNodes.delete(name);
      const message = `Node ${name} event: Removing Node ${name} from Controller`;
      return node
        ? { reason: "the node was deleted", steps: [recordEvent(normal(node, "RemovingNode", message))] }
        : {};
    },
  });
}
