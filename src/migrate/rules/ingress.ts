import type { Path } from "../../model/decode-error.ts";
import { type Draft, placeholder } from "../draft.ts";

export function migrateIngress(draft: Draft): void {
  const isOld = draft.apiVersion !== "networking.k8s.io/v1";
  const listed = (path: Path) => {
    if (isOld && draft.isHidden(path))
      draft.refuse("template", path, "an action writes this part, whose backends have a new form: migrate it by hand");
    return draft.itemsAt(path);
  };
  for (const key of ["backend", "defaultBackend"]) {
    listed(["spec", key]);
    migrateBackend(draft, ["spec", key]);
  }
  draft.rename(["spec", "backend"], "defaultBackend");
  listed(["spec"]);
  for (const rule of listed(["spec", "rules"])) {
    listed(rule);
    listed([...rule, "http"]);
    for (const path of listed([...rule, "http", "paths"])) {
      listed(path);
      listed([...path, "backend"]);
      migrateBackend(draft, [...path, "backend"]);
      const pathType = [...path, "pathType"];
      // The old default, under which the controller reads the path as it always has.
      if (draft.has([...path, "backend"]) && !draft.has(pathType) && (isOld || !draft.isTemplate))
        draft.set(
          pathType,
          "ImplementationSpecific",
          draft.has([...path, "path"]) ? { after: "path" } : { before: "backend" },
        );
    }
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
  // A name cannot be all digits, so a number was meant.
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
