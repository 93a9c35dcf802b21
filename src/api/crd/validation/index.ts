export { validateDefinition, validateNames } from "./definition.ts";
export { formatWarnings } from "./keywords.ts";
export { validateResource, validateStatus } from "./resource.ts";
