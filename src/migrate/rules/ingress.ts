import type { Path } from "../../model/schema/decode-error.ts";
import { type Draft, placeholder } from "../draft.ts";

export function migrateIngress(draft: Draft): void {
  const isOld = draft.apiVersion !== "networking.k8s.io/v1";
  const rules = draft.itemsAt(["spec", "rules"]);
  const routes = rules.flatMap((rule) => draft.itemsAt([...rule, "http", "paths"]));
  const backends = [["spec", "backend"], ["spec", "defaultBackend"], ...routes.map((route) => [...route, "backend"])];
  const lists = [["spec", "rules"], ...rules.map((rule) => [...rule, "http", "paths"])];
  const hidden =
    [["spec"], ...lists, ...backends].find((path) => draft.isHidden(path)) ??
    rules.find((rule) => !draft.has([...rule, "http", "paths"]) && draft.isUncertain([...rule, "http", "paths"])) ??
    routes.find((route) => !draft.has([...route, "backend"]) && draft.isUncertain([...route, "backend"]));
  if (isOld && hidden)
    return draft.refuse(
      "template",
      hidden,
      "an action writes this part, whose backends have a new form: migrate it by hand",
    );

  for (const backend of backends) migrateBackend(draft, backend);
  draft.rename(["spec", "backend"], "defaultBackend");
  for (const route of routes) {
    const pathType = [...route, "pathType"];
    if (!draft.has([...route, "backend"]) || draft.has(pathType) || (!isOld && draft.isUncertain(pathType))) continue;
    // ImplementationSpecific was the old default, so the Ingress controller keeps reading the path as before.
    draft.set(
      pathType,
      "ImplementationSpecific",
      draft.has([...route, "path"]) ? { after: "path" } : { before: "backend" },
    );
  }
}

function migrateBackend(draft: Draft, backend: Path): void {
  const port = [...backend, "servicePort"];
  if (draft.has([...backend, "service"]) && draft.isTemplate) return;
  draft.nest(backend, "serviceName", "service", "name");
  if (!draft.has(port)) return;
  const field = portFieldOf(draft, port);
  if (!field)
    return draft.refuse(
      "template",
      port,
      "servicePort is now service.port.number or .name, and this may be either: migrate it by hand",
    );
  const value = draft.at(port);
  // A port name cannot be all digits, so a quoted number is a port number.
  if (field === "number" && typeof value === "string" && !draft.isComputed(port)) {
    draft.remove(port);
    draft.set([...backend, "service", "port", field], Number(value), { before: "servicePort" });
  } else draft.nest(backend, "servicePort", "service", "port", field);
}

function portFieldOf(draft: Draft, port: Path): "number" | "name" | undefined {
  const text = draft.textAt(port);
  const action = draft.isComputed(port) ? /^\{\{ ([^{}]*) \}\}$/.exec(text)?.[1] : undefined;
  const value = action === undefined ? text : draft.circumstances.evaluate?.(action);
  if (value == null || typeof value === "object" || placeholder.test(String(value))) return undefined;
  return /^\d+$/.test(String(value)) ? "number" : "name";
}
