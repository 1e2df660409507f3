// Bundles the page into the folder given, or into dist/: index.html, studio.js, studio.css and layout.js.
// licences.txt gets the licences of the packages in them.
import { build } from "esbuild";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL(".", import.meta.url));
const outdir = resolve(process.argv[2] ?? "dist");

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: { index: "src/index.html", studio: "src/main.tsx", layout: "elkjs/lib/elk-worker.min.js" },
  outdir,
  metafile: true,
  loader: { ".html": "copy" },
  bundle: true,
  minify: true,
  target: ["chrome111", "firefox121", "safari16.4"],
  logLevel: "warning",
});

function licenceOf(folder) {
  const read = (name) => readFileSync(resolve(root, folder, name), "utf8");
  const { name, version, repository } = JSON.parse(read("package.json"));
  const file = readdirSync(resolve(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
  // The EPL asks that users be told where the source is.
  return `${name} ${version}\nSource: ${repository.url ?? repository}\n\n${read(file)}`;
}

const folders = Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const licences = [...new Set(folders)].sort().map(licenceOf);
writeFileSync(resolve(outdir, "licences.txt"), licences.join(`\n${"-".repeat(80)}\n`));
