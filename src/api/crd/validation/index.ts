export { validateDefinition, validateNames } from "./definition.ts";
export { formatWarnings } from "./formats.ts";
export { validateResource, validateStatus } from "./resource.ts";
