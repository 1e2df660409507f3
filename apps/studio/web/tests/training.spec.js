import { execFileSync, execSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "./harness.js";
import { weft } from "./server.js";

const figure = (page, name) => page.getByRole("status", { name, exact: true });
const numberIn = async (locator) => parseFloat((await locator.textContent()).replaceAll(",", ""));
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const openTab = (page, name) => page.getByRole("tab", { name, exact: true }).click();
const reaches = (page, state) => expect(page.locator(".training-bar .state")).toHaveText(state, { timeout: 100_000 });

async function setOptions(page, options) {
  for (const [label, value] of Object.entries(options)) {
    await page.getByRole("textbox", { name: label, exact: true }).fill(String(value));
    await page.keyboard.press("Enter");
  }
}

/** Strokes are lists of [x, y], as shares of the pad. */
async function draw(page, strokes) {
  const { x, y, width, height } = await page.getByRole("img", { name: "Drawing pad" }).boundingBox();
  for (const [first, ...rest] of strokes) {
    await page.mouse.move(x + first[0] * width, y + first[1] * height);
    await page.mouse.down();
    for (const point of rest) await page.mouse.move(x + point[0] * width, y + point[1] * height);
    await page.mouse.up();
  }
}

test("a network is built from nothing, trained across a reload, tested and exported", async ({
  page,
  server,
  editor,
}) => {
  await editor.start();
  let last = await editor.add("Input", { x: 300, y: 40 });
  await editor.set({ Shape: "batch, 784" });
  for (const [operator, fields] of [["Dense", { outputs: 384 }], ["Relu"], ["Dense", { outputs: 10 }], ["Output"]]) {
    last = await editor.addAfter(last, operator);
    await editor.set(fields ?? {});
  }
  await openTab(page, "Train");
  await expect(figure(page, "Rows")).toHaveText("60,000");
  // A wide layer and small batches make the epoch long enough to be interrupted.
  await setOptions(page, { Epochs: 1, Batch: 2 });
  await press(page, "Start training");
  const points = async () => Number(await page.getByRole("figure", { name: "Loss" }).getAttribute("data-points"));
  await expect.poll(points, { intervals: [20] }).toBeGreaterThan(0);
  await press(page, "Pause");
  await reaches(page, "paused");
  const [epoch, drawn] = [await figure(page, "Epoch").textContent(), await points()];
  expect(epoch).toMatch(/^0(\.\d)? of 1$/);

  await editor.autosaved();
  await page.reload();
  await reaches(page, "paused");
  await expect(figure(page, "Epoch")).toHaveText(epoch);
  expect(await points()).toBeGreaterThanOrEqual(drawn);
  await press(page, "Continue");
  await page.reload();
  await reaches(page, "done");
  await expect(page.getByRole("textbox", { name: "Batch" })).toHaveValue("2");
  await expect(page.locator(".command")).toContainText("--batch 2");

  await openTab(page, "Test");
  const accuracy = await numberIn(figure(page, "Test accuracy"));
  expect(accuracy).toBeGreaterThan(93);
  // MNIST's 10,000 test images hold 1,135 ones, which is also the training part's commonest class.
  await expect(figure(page, "Naive baseline")).toHaveText("11.35%");
  const counts = (await page.locator(".confusion .count").allTextContents()).map(Number);
  const total = (cells) => cells.reduce((sum, count) => sum + count);
  expect(total(counts.slice(10, 20))).toBe(1135);
  expect(total(counts.filter((_, at) => at % 11 === 0)) / 100).toBeCloseTo(accuracy, 2);
  await expect(page.getByRole("region", { name: "Worst mistakes" }).getByRole("img")).toHaveCount(24);

  await press(page, "Export model…");
  await page.getByRole("dialog").getByRole("textbox").fill("digits.onnx");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  const tested = execFileSync(weft, ["test", server.path("digits.onnx"), "--data", "mnist", "--json"], {
    stdio: "pipe",
  });
  expect(JSON.parse(tested).accuracy * 100).toBeCloseTo(accuracy, 1);
});

test("the dense template learns digits in one click, and reads a drawing", async ({ page, server }) => {
  await page.locator(".cards").getByRole("button", { name: /dense/i }).click();
  await press(page, "Start training");
  await reaches(page, "done");
  const accuracy = await numberIn(figure(page, "Validation accuracy"));
  expect(accuracy).toBeGreaterThan(96.5);

  await test.step("its command line gives the same score", async () => {
    const command = await page.locator(".command").textContent();
    const env = { ...process.env, PATH: `${dirname(weft)}:${process.env.PATH}` };
    const lines = execSync(`${command} --json`, { cwd: server.folder, env, stdio: "pipe" })
      .toString()
      .trim()
      .split("\n");
    expect(JSON.parse(lines.at(-1)).validation.accuracy * 100).toBeCloseTo(accuracy, 1);
  });

  await openTab(page, "Draw");
  const answer = page.locator(".reading output:not([aria-busy=true])");
  const turns = Array.from({ length: 17 }, (_, step) => (step * Math.PI) / 8);
  // prettier-ignore
  const digits = {
    0: [turns.map((turn) => [0.5 + 0.3 * Math.sin(turn), 0.5 + 0.45 * Math.cos(turn)])],
    4: [[[0.35, 0.15], [0.25, 0.55], [0.75, 0.55]], [[0.65, 0.15], [0.6, 0.9]]],
    // Small and in a corner, so it is read only if it is centred and scaled.
    7: [[[0.05, 0.05], [0.22, 0.05], [0.11, 0.3]]],
  };
  for (const [digit, strokes] of Object.entries(digits)) {
    await draw(page, strokes);
    await expect(answer).toHaveText(digit);
    if (digit !== "7") await press(page, "Clear");
  }
  await expect(page.getByRole("group", { name: "Filters" }).getByRole("img").first()).toBeVisible();
  await page.reload();
  await expect(answer).toHaveText("7");

  await test.step("a second run is stopped, and the two are compared", async () => {
    await setOptions(page, { Epochs: 500, "Learning rate": 0.0005 });
    await press(page, "Start training");
    await expect(figure(page, "Validation accuracy")).toContainText("%");
    await press(page, "Stop");
    await reaches(page, "stopped");
    await openTab(page, "Compare");
    await expect(page.getByRole("table", { name: "Runs" }).locator("tbody tr")).toHaveText([
      /stopped.*0\.0005/,
      /done/,
    ]);
    await expect(page.getByRole("figure", { name: "Training loss" }).locator(".swatch")).toHaveCount(2);
  });
});

test("a user's table is previewed, learnt from the chosen columns and plotted", async ({ page, server, editor }) => {
  // As a German spreadsheet saves it. The cost is 2 × weight, and 10 more by air.
  const rows = Array.from({ length: 300 }, (_, row) => {
    const [weight, byAir] = [((row * 37) % 101) / 10, row % 3 === 0];
    return [weight, byAir ? "air" : "sea", row % 7, 2 * weight + (byAir ? 10 : 0)].join(";").replaceAll(".", ",");
  });
  writeFileSync(server.path("parcels.csv"), ["weight;route;shelf;cost", ...rows].join("\r\n"));
  await editor.start("Predict from a table");
  await openTab(page, "Train");
  await expect(figure(page, "Rows")).toHaveText("1,500");
  await page.getByRole("combobox", { name: "Data", exact: true }).selectOption("file");
  await page.getByRole("dialog").getByText("parcels.csv").click();
  const columns = page.getByRole("table", { name: "Columns" });
  await expect(columns.locator("tbody tr").nth(1).getByRole("cell")).toHaveText(["3.7", "sea", "1", "7.4"]);
  await page.getByLabel("Column to predict").selectOption("cost");
  await columns.getByLabel("shelf").uncheck();
  await expect(figure(page, "Each row")).toContainText("[2]");

  await press(page, "Start training");
  await reaches(page, "done");
  await expect(page.locator(".command")).toContainText("--target cost --features weight,route");
  await openTab(page, "Test");
  expect(await numberIn(figure(page, "Test RMSE"))).toBeLessThan(0.5);
  // The tenth that was held out.
  await expect(page.getByRole("figure", { name: "Predicted against actual" })).toHaveAttribute("data-points", "30");
});

test("the series template forecasts past the end of its file", async ({ page, editor }) => {
  await editor.start("Forecast a series");
  await openTab(page, "Train");
  await setOptions(page, { Horizon: 3 });
  await press(page, "Start training");
  await reaches(page, "done");
  expect(await numberIn(figure(page, "Validation RMSE"))).toBeLessThan((await numberIn(figure(page, "Baseline"))) / 2);
  await openTab(page, "Test");
  // Of the last 120 windows, three look past the end.
  await expect(page.getByRole("figure", { name: "Forecast" })).toHaveAttribute("data-points", "117");
});

test("the pictures template learns a folder for each class, and reads a drawn triangle", async ({ page, editor }) => {
  await editor.start("Classify pictures");
  await press(page, "Start training");
  await reaches(page, "done");
  expect(await numberIn(figure(page, "Validation accuracy"))).toBeGreaterThan(90);
  await openTab(page, "Draw");
  // prettier-ignore
  await draw(page, [[[0.5, 0.15], [0.85, 0.8], [0.15, 0.8], [0.5, 0.15]]]);
  await expect(page.locator(".reading output:not([aria-busy=true])")).toHaveText("triangle");
});

test("the volumes template trains with the finer options", async ({ page, editor }) => {
  await editor.start("Classify volumes");
  await openTab(page, "Train");
  await expect(figure(page, "Rows")).toHaveText("60");
  await setOptions(page, { "Clip gradients": 5, Patience: 30, "Shift by pixels": 1 });
  await page.getByRole("combobox", { name: "Schedule" }).selectOption("cosine");
  await page.getByLabel("Weigh the classes equally").check();
  await page.getByLabel("Mirror half of them").check();
  await press(page, "Start training");
  await reaches(page, "done");
  await expect(page.locator(".command")).toContainText(
    "--schedule cosine --clip 5 --patience 30 --class-weights balanced --shift 1 --flip",
  );
  await openTab(page, "Test");
  expect(await numberIn(figure(page, "Test accuracy"))).toBeGreaterThan(90);
});
