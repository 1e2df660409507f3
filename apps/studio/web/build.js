// Bundles the page into the folder given, or into dist/: index.html, studio.js, studio.css and layout.js.
import { build } from "esbuild";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

await build({
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: { index: "src/index.html", studio: "src/main.tsx", layout: "elkjs/lib/elk-worker.min.js" },
  outdir: resolve(process.argv[2] ?? "dist"),
  loader: { ".html": "copy" },
  bundle: true,
  minify: true,
  target: ["chrome111", "firefox121", "safari16.4"],
  logLevel: "warning",
});
