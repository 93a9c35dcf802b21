import { defineConfig } from "rolldown";
import { writeDescriptions } from "./scripts/descriptions.ts";

export default defineConfig({
  input: { wherry: "src/cli/main.ts" },
  platform: "node",
  // A native addon, needed only where Node has no SQLite of its own.
  external: ["libsql"],
  plugins: [{ name: "descriptions", buildStart: writeDescriptions }],
  output: { dir: "dist", cleanDir: true, chunkFileNames: "chunks/[name].js" },
});
