import { chromium } from "@playwright/test";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

function findBrowser() {
  const folders = process.env.PATH.split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error("The studio's tests need Chromium: put it on PATH, or name it in WEFT_BROWSER");
  return found;
}

export const launchOptions = {
  executablePath: process.env.WEFT_BROWSER ?? findBrowser(),
  args: ["--disable-gpu", "--disable-quic"],
};

/** For the benchmarks. */
export const launchBrowser = () => chromium.launch(launchOptions);
