// Each test gets a `server` in an empty folder, and a `page` on its start screen with an `editor` to drive it.
import { test as base, expect } from "@playwright/test";
import { Editor } from "./editor.js";
import { Server } from "./server.js";

export { expect };

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  server: async ({}, run) => {
    const server = new Server();
    await server.start();
    await run(server);
    await server.remove();
  },
  page: async ({ page, server }, run) => {
    const errors = [];
    page.context().on("weberror", (error) => errors.push(error.error()));
    await page.goto(server.address);
    await run(page);
    expect(errors, "errors that the page did not catch").toEqual([]);
  },
  editor: ({ page }, run) => run(new Editor(page)),
});
