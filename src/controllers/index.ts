import type { Controller } from "./runner/controller.ts";

/** Made anew for each cluster, since a controller may keep caches of what it derives from the view. */
export function builtInControllers(): Controller[] {
  return [];
}
