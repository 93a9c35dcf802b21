import type { Clock } from "../model/interfaces/clock.ts";

/** A module that start-up does without. Synchronous code may use it once `load` has been awaited. */
export function lazy<Module>(fetch: () => Promise<Module>) {
  let module: Module | undefined;
  return {
    /** Virtual time stands still while the module is read. */
    async load(clock: Clock): Promise<void> {
      module ??= await clock.hold(fetch());
    },
    get loaded(): Module {
      if (!module) throw new Error("a module was used before it was loaded");
      return module;
    },
  };
}
