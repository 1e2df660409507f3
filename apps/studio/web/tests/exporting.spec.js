import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "./harness.js";

async function exportAs(page, name, ending) {
  await page.getByLabel("File name").fill(name);
  await page.getByLabel("Format").selectOption(ending);
  await page.getByRole("dialog").getByRole("button", { name: "Save", exact: true }).click();
}

test("a design and its trained run are exported in every format, inside the folder", async ({
  page,
  server,
  editor,
}) => {
  const dialog = page.getByRole("dialog");
  await editor.start("Predict from a table");
  await editor.menu("Export");
  await exportAs(page, "../outside", "/");
  await expect(dialog).toContainText("it lies outside");
  await exportAs(page, "homes", "/");
  await expect(page.locator(".toast")).toContainText("Exported homes/");
  expect(readFileSync(server.path("homes/design.cpp"), "utf8")).toContain('graph.add("relu1", "Relu", {dense1})');
  writeFileSync(server.path("homes/main.cpp"), "// Mine");

  await page.getByRole("tab", { name: "Train", exact: true }).click();
  await page.getByRole("textbox", { name: "Epochs", exact: true }).fill("2");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Start training" }).click();
  await expect(page.locator(".training-bar .state")).toHaveText("done", { timeout: 100_000 });
  const openExport = () => page.getByRole("button", { name: "Export model…" }).click();
  for (const ending of [".onnx", ".h", ".pth", ".weft", "/"]) {
    await openExport();
    await exportAs(page, "prices", ending);
    await expect(dialog).toBeHidden();
    expect(existsSync(server.path(`prices${ending}`)), ending).toBe(true);
  }
  expect(readFileSync(server.path("prices/design.cpp"), "utf8")).toContain('columns.target = "price";');

  // Neither the user's edit nor the file beside an export is replaced unasked.
  await openExport();
  await exportAs(page, "homes", "/");
  await expect(dialog).toContainText("hold your edits: main.cpp");
  expect(readFileSync(server.path("homes/main.cpp"), "utf8")).toBe("// Mine");
  writeFileSync(server.path("other.weights.safetensors"), "Mine");
  await exportAs(page, "other", ".weft");
  await expect(dialog).toContainText("other.weights.safetensors exists already");
});
