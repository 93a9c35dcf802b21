import type { Path } from "../../model/schema/decode-error.ts";
import { type ObjectMigration, placeholder } from "../object-migration.ts";

export function migrateIngress(migration: ObjectMigration): void {
  const isOld = migration.apiVersion !== "networking.k8s.io/v1";
  const rules = migration.itemsAt(["spec", "rules"]);
  const routes = rules.flatMap((rule) => migration.itemsAt([...rule, "http", "paths"]));
  const backends = [["spec", "backend"], ["spec", "defaultBackend"], ...routes.map((route) => [...route, "backend"])];
  const lists = [["spec", "rules"], ...rules.map((rule) => [...rule, "http", "paths"])];
  const hidden =
    [["spec"], ...lists, ...backends].find((path) => migration.isWrittenByAction(path)) ??
    rules.find(
      (rule) => !migration.has([...rule, "http", "paths"]) && migration.isUncertain([...rule, "http", "paths"]),
    ) ??
    routes.find((route) => !migration.has([...route, "backend"]) && migration.isUncertain([...route, "backend"]));
  if (isOld && hidden)
    return migration.refuse(
      "template",
      hidden,
      "an action writes this part, whose backends have a new form: migrate it by hand",
    );

  for (const backend of backends) migrateBackend(migration, backend);
  migration.rename(["spec", "backend"], "defaultBackend");
  for (const route of routes) {
    const pathType = [...route, "pathType"];
    if (!migration.has([...route, "backend"]) || migration.has(pathType) || (!isOld && migration.isUncertain(pathType)))
      continue;
    // ImplementationSpecific was the old default, so the Ingress controller keeps reading the path as before.
    migration.set(
      pathType,
      "ImplementationSpecific",
      migration.has([...route, "path"]) ? { after: "path" } : { before: "backend" },
    );
  }
}

function migrateBackend(migration: ObjectMigration, backend: Path): void {
  const port = [...backend, "servicePort"];
  if (migration.has([...backend, "service"]) && migration.isTemplate) return;
  migration.nest(backend, "serviceName", "service", "name");
  if (!migration.has(port)) return;
  const field = portFieldOf(migration, port);
  if (!field)
    return migration.refuse(
      "template",
      port,
      "servicePort is now service.port.number or .name, and this may be either: migrate it by hand",
    );
  const value = migration.at(port);
  // A port name cannot be all digits, so a quoted number is a port number.
  if (field === "number" && typeof value === "string" && !migration.isComputed(port)) {
    migration.remove(port);
    migration.set([...backend, "service", "port", field], Number(value), { before: "servicePort" });
  } else migration.nest(backend, "servicePort", "service", "port", field);
}

function portFieldOf(migration: ObjectMigration, port: Path): "number" | "name" | undefined {
  const text = migration.textAt(port);
  const action = migration.isComputed(port) ? /^\{\{ ([^{}]*) \}\}$/.exec(text)?.[1] : undefined;
  const value = action === undefined ? text : migration.context.evaluate?.(action);
  if (value == null || typeof value === "object" || placeholder.test(String(value)))
    return migration.isComputed(port) ? migration.context.renderedPortField : undefined;
  return /^\d+$/.test(String(value)) ? "number" : "name";
}
