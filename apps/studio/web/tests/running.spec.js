import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "./harness.js";

const cellsOf = (view) => view.getByRole("table").locator("tbody td");
const valuesOf = (page, name) => page.getByRole("group", { name: `Values of ${name}` }).locator("visible=true");

async function openDesign({ page, server, editor }, graph) {
  writeFileSync(server.path("given.weft"), JSON.stringify({ format: "weft-design", version: 2, graphs: [graph] }));
  await page.getByRole("button", { name: "Open" }).first().click();
  await page.getByRole("dialog").getByText("given.weft").click();
  await expect(editor.canvas).toHaveAttribute("aria-busy", "false");
}

test("a graph with a variable and a CSV input gives the right values", async ({ page, server, editor }) => {
  writeFileSync(server.path("rows.csv"), "width,height,depth\n1,2,3\n4,5.5,-6\n");
  await editor.start();
  await editor.addVariable("slope", 0.5);
  const input = await editor.add("Input", { x: 300, y: 80 });
  await editor.set({ Shape: "rows, 3" });
  const bent = await editor.addAfter(input, "LeakyRelu");
  await editor.set({ alpha: "=slope" });
  const sums = await editor.addAfter(bent, "Mul");
  await editor.connect(input, sums, 1);
  const output = await editor.addAfter(sums, "Output");

  await page.getByRole("tab", { name: "Run" }).click();
  const inputs = page.getByRole("region", { name: "Inputs" });
  await inputs.getByLabel(input, { exact: true }).selectOption("file");
  await page.getByRole("dialog").getByText("rows.csv").click();
  const cells = cellsOf(valuesOf(page, output));
  await expect(cells).toHaveText(["1", "4", "9", "16", "30.25", "18"]);

  await test.step("the slider reruns it, and its last position wins", async () => {
    const { x, y, width, height } = await page.locator(".variable").getByRole("slider").boundingBox();
    await editor.drag({ x: x + width / 2, y: y + height / 2 }, { x: x + width * 0.8, y: y + height / 2 });
    const slope = Number(await page.getByLabel("Value of slope").inputValue());
    expect(slope).not.toBe(0.5);
    await expect.poll(async () => Number(await cells.last().getAttribute("title"))).toBeCloseTo(36 * slope, 3);
    await page.getByLabel("Value of slope").fill("0.25");
    await page.keyboard.press("Enter");
  });

  await test.step("the choice of file outlasts a reload", async () => {
    await editor.autosaved();
    await page.reload();
    await page.getByRole("tab", { name: "Run" }).click();
    await expect(cells).toHaveText(["1", "4", "9", "16", "30.25", "9"]);
  });

  await test.step("an output is saved", async () => {
    await valuesOf(page, output).getByRole("button", { name: "Save" }).click();
    await page.getByRole("dialog").getByRole("textbox").fill("squares.csv");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("dialog")).toBeHidden();
    expect(readFileSync(server.path("squares.csv"), "utf8")).toBe("1.0,4.0,9.0\n16.0,30.25,9.0\n");
  });

  await test.step("the canvas shows each node's time while that is asked for", async () => {
    await page.getByLabel("Time each node on the CPU").check();
    await expect(editor.canvas).toContainText(/[\d.]+ µs, .*B/);
    await page.getByLabel("Time each node on the CPU").uncheck();
    await expect(editor.canvas).not.toContainText("µs");
  });

  await test.step("typed values are checked, and an inner wire shows its own", async () => {
    await inputs.getByLabel(input, { exact: true }).selectOption("text");
    await inputs.getByLabel("Typed values").fill("1, 2");
    await expect(page.getByRole("alert")).toContainText("3");
    await inputs.getByLabel("Typed values").fill("-8, 0, 8");
    await editor.wire(bent).click();
    await expect(cellsOf(valuesOf(page, bent))).toHaveText(["-2", "0", "8"]);
  });
});

test("any part of a large tensor of four axes can be read", async ({ page, server, editor }) => {
  // Each element is its own position, counted row by row.
  const counted = { name: "counted", type: "int32", shape: [2, 3, 3000, 200], source: { kind: "sequence" } };
  await openDesign({ page, server, editor }, { inputs: [counted], nodes: [], outputs: ["counted"] });
  await page.getByRole("tab", { name: "Run" }).click();
  const view = valuesOf(page, "counted");
  await view.getByRole("button", { name: "Table" }).click();
  await view.getByLabel("Axis 0 index").fill("1");
  await view.getByLabel("Axis 1 index").fill("2");
  await expect(cellsOf(view).first()).toHaveText("3000000");
  await view.getByRole("table").hover();
  await page.mouse.wheel(1e6, 1e6);
  await expect(cellsOf(view).last()).toHaveText("3599999");

  await view.getByRole("button", { name: "Heat map" }).click();
  await view.getByLabel("Columns").selectOption("0");
  await view.getByRole("img", { name: "Heat map" }).hover({ position: { x: 40, y: 0.1 } });
  await expect(view).toContainText(/\[1, 2, (\d+), 0\] = /);
  const [, row, value] = (await view.textContent()).match(/\[1, 2, (\d+), 0\] = (\d{7})/).map(Number);
  expect(value).toBe(3_000_000 + 200 * row);
});
