import { readFileSync } from "node:fs";
import { Editor } from "./editor.js";
import { expect, test } from "./harness.js";

const widthsOf = (graph) => graph.nodes.flatMap(({ attributes }) => attributes?.outputs ?? []);
const heldWidths = async (editor) => widthsOf((await editor.design()).sets[0].graphs[0]);

async function setWidth(editor, layer, outputs) {
  await editor.select(layer);
  await editor.set({ outputs });
}

async function newTab(page, address) {
  const tab = await page.context().newPage();
  await tab.goto(address);
  return new Editor(tab);
}

test("no edit is lost when the server is killed, nor when the tab goes too", async ({ page, editor, server }) => {
  await editor.start("Digits, dense");
  await setWidth(editor, "dense1", 100);
  await editor.autosaved();
  await server.kill();
  await setWidth(editor, "dense2", 50);
  await expect(page.getByRole("alert")).toContainText("Weft does not answer");

  // The old tab carries on once the new address has been opened anywhere.
  await server.start();
  const second = await newTab(page, server.address);
  expect(await heldWidths(editor)).toEqual([100, 50, 10]);
  await expect(editor.wire("dense2")).toHaveText("batch×50 f32");
  await second.page.close();

  await server.kill();
  await setWidth(editor, "dense3", 26);
  await expect(page.getByRole("alert")).toContainText("Weft does not answer");
  await page.close();
  await server.start();
  const third = await newTab(page, server.address);
  await third.page.locator(".recent").getByRole("button", { name: "Digits, dense" }).click();
  await expect(third.wire("dense3")).toHaveText("batch×26 f32");
  expect(await heldWidths(third)).toEqual([100, 50, 26]);
});

test("a stale tab cannot overwrite a newer save, and keeps its own edits", async ({ page, editor, server }) => {
  const savedWidths = () => widthsOf(JSON.parse(readFileSync(server.path("net.weft"), "utf8")).graphs[0]);
  await editor.start("Digits, dense");
  await editor.menu("Save as");
  await page.getByLabel("File name").fill("net");
  await page.keyboard.press("Enter");
  await expect(page.locator("[data-sync]")).toHaveText("Saved");

  const stale = await newTab(page, page.url());
  await expect(stale.box("dense1")).toBeVisible();
  await setWidth(editor, "dense1", 100);
  await page.keyboard.press("Control+s");
  await expect.poll(savedWidths).toEqual([100, 64, 10]);

  await setWidth(stale, "dense2", 7);
  await expect(stale.page.locator(".banner")).toContainText("Another tab has saved a newer version");
  await stale.page.keyboard.press("Control+s");
  await expect(stale.page.locator(".toast")).toContainText("another tab");
  expect(savedWidths()).toEqual([100, 64, 10]);

  await stale.page.getByRole("button", { name: "Keep mine as a copy" }).click();
  expect(await heldWidths(stale)).toEqual([128, 7, 10]);
  expect(await heldWidths(editor)).toEqual([100, 64, 10]);
});
