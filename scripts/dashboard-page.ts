// The build configuration of the dashboard's page, which runs in a browser.
import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "rolldown";

const PAGE = "src/dashboard/page";
const read = (path: string) => readFileSync(`${PAGE}/${path}`, "utf8");

export const dashboardPage = defineConfig({
  input: `${PAGE}/main.tsx`,
  platform: "browser",
  tsconfig: `${PAGE}/tsconfig.json`,
  plugins: [
    {
      name: "static-files",
      generateBundle() {
        const emit = (fileName: string, source: string) => this.emitFile({ type: "asset", fileName, source });
        for (const name of readdirSync(`${PAGE}/static`)) emit(name, read(`static/${name}`));
        emit("style.css", ["base", "layout", "figures"].map((name) => read(`styles/${name}.css`)).join(""));
      },
    },
  ],
  output: { dir: "dist/dashboard", chunkFileNames: "[name].js", minify: true },
});
