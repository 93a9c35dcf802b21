import { defineConfig } from "rolldown";
import { writeDeclarations } from "./scripts/declarations.ts";
import { writeDescriptions } from "./scripts/descriptions.ts";
import { sharedShapes } from "./scripts/shared-shapes.ts";

const LIBRARY = "src/library/index.ts";

export default defineConfig({
  input: { wherry: "src/cli/main.ts", index: LIBRARY },
  platform: "node",
  // A native addon, needed only where Node has no SQLite of its own.
  external: ["libsql"],
  plugins: [
    sharedShapes,
    { name: "descriptions", buildStart: writeDescriptions },
    { name: "declarations", writeBundle: () => writeDeclarations(LIBRARY) },
  ],
  output: { dir: "dist", cleanDir: true, chunkFileNames: "chunks/[name].js" },
});
