import { defineConfig } from "rolldown";

export default defineConfig({
  input: { wherry: "src/cli/main.ts" },
  platform: "node",
  // A native addon, needed only where Node has no SQLite of its own.
  external: ["libsql"],
  output: { dir: "dist", cleanDir: true, chunkFileNames: "chunks/[name].js" },
});
