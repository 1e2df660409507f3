import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/browser.js";

export default defineConfig({
  testDir: "tests",
  // Training uses every core.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  forbidOnly: true,
  use: { launchOptions, viewport: { width: 1366, height: 768 }, actionTimeout: 15_000, screenshot: "only-on-failure" },
});
