import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "./harness.js";
import { weft } from "./server.js";

const firstGraph = (design) => design.sets[0].graphs[0];
const wiring = (graph) => Object.fromEntries(graph.nodes.map(({ id, inputs }) => [id, inputs]));

/** Whole numbers below `limit`, the same for the same seed. */
function randomFrom(seed) {
  return (limit) => Math.floor(((seed = (seed * 48271) % 2147483647) / 2147483647) * limit);
}

function expectDependencyOrder(graph) {
  const known = new Set(graph.inputs.map(({ name }) => name));
  for (const { id, inputs } of graph.nodes) {
    for (const from of inputs.filter(Boolean)) expect(known, `what ${id} reads`).toContain(from.split(":")[0]);
    known.add(id);
  }
}

test("undo takes a long random series of edits back to the start, and redo to the end", async ({ page, editor }) => {
  test.slow();
  const random = randomFrom(Number(process.env.WEFT_SEED ?? 2718));
  const oneOf = (list) => list[random(list.length)];
  const keys = (...list) => list.reduce((last, key) => last.then(() => page.keyboard.press(key)), Promise.resolve());
  const operator = () => oneOf(["Relu", "Dense", "Add", "Concat", "Loop", "Softmax"]);
  const click = (name) => page.getByRole("button", { name, exact: true }).first().click();
  // Only what is in view and uncovered, as for a user.
  const reachable = (selector) =>
    editor.canvas.locator(selector).evaluateAll((elements) =>
      elements.flatMap((element) => {
        const { left, top, width, height } = element.getBoundingClientRect();
        const point = { x: left + width / 2, y: top + height / 2 };
        return element.contains(document.elementFromPoint(point.x, point.y)) ? [point] : [];
      }),
    );
  const on = (selector, act) => async () => {
    const point = oneOf(await reachable(selector));
    if (point) await act(point);
  };
  const selected = (selector, act) =>
    on(selector, async ({ x, y }) => {
      await page.mouse.click(x, y);
      await act();
    });
  const node = ".box[data-kind=node]";
  const edits = [
    selected(node, () => keys("a").then(() => editor.pick(operator()))),
    on(".wire-label", ({ x, y }) => page.mouse.dblclick(x, y).then(() => editor.pick(operator()))),
    on(".box", (from) => editor.drag(from, { x: from.x + random(200) - 100, y: from.y + random(40) + 10 })),
    on(`${node} .source`, (from) => on(`${node} .target`, (to) => editor.drag(from, to))()),
    selected(node, () => keys(oneOf(["Delete", "Shift+Delete"]))),
    selected(".wire-label", () => keys("Delete")),
    selected(node, () => keys("Control+c", "Control+v")),
    selected(node, () => keys("Control+d")),
    selected(node, () => editor.set({ Name: `name${random(1e6)}` })),
    selected(".box[data-category=layer]", () => editor.set({ outputs: random(500) + 1 })),
    () => editor.addVariable(`v${random(1e6)}`, random(100)),
    () => click("Arrange"),
    () => keys("Escape").then(() => click("Add a graph")),
    () => click("Add a set").then(() => page.getByRole("tab", { name: "Set 1" }).click()),
  ];

  await editor.start("Digits, dense");
  // Saved with its positions, so that undoing has to restore those too.
  await editor.menu("Save as");
  await keys("Enter");
  await expect(page.locator("[data-sync]")).toHaveText("Saved");
  const states = [await editor.design()];
  // Every kind of edit comes up three times, in a random order.
  const series = [...edits, ...edits, ...edits].map((act) => ({ act, key: random(1e9) }));
  for (const { act } of series.sort((one, other) => one.key - other.key)) {
    await click("Show everything");
    await keys("Escape");
    await act();
    states.push(await editor.design());
    states.at(-1).sets[0].graphs.forEach(expectDependencyOrder);
  }
  expect(new Set(states.map((state) => JSON.stringify(state))).size).toBeGreaterThan(35);

  const repeat = async (name, key) => {
    await click("Show everything");
    while (await page.getByRole("button", { name }).isEnabled()) await keys(key);
    return editor.design();
  };
  const last = await editor.design();
  expect(await repeat("Undo", "Control+z")).toEqual(states[0]);
  await expect(editor.canvas.locator(".box")).toHaveCount(8);
  expect(await repeat("Redo", "Control+Shift+z")).toEqual(last);
});

test("wires are inserted into, healed and kept free of cycles, and shapes follow", async ({ page, editor }) => {
  await editor.start("Digits, dense");
  await expect(editor.wire("dense1")).toHaveText("batch×128 f32");
  await expect(page.locator(".status-bar")).toContainText(
    `${(785 * 128 + 129 * 64 + 65 * 10).toLocaleString("en")} parameters`,
  );

  await page.getByRole("option", { name: "Dropout" }).first().dragTo(editor.wire("relu1"));
  await editor.select("relu2");
  await page.keyboard.press("Delete");
  const chain = {
    flatten: ["image"],
    dense1: ["flatten"],
    relu1: ["dense1"],
    dropout: ["relu1"],
    dense2: ["dropout"],
    dense3: ["dense2"],
  };
  expect(wiring(firstGraph(await editor.design()))).toEqual(chain);

  await page.keyboard.press("f");
  await editor.connect("dense2", "dense1");
  await expect(page.getByRole("alert")).toContainText('lead "dense1" back to itself');
  expect(wiring(firstGraph(await editor.design()))).toEqual(chain);

  await editor.addVariable("width", 24);
  await editor.select("dense1");
  await editor.set({ outputs: "=2*width" });
  await expect(editor.wire("dense1")).toHaveText("batch×48 f32");
  await editor.set({ outputs: "-1" });
  await expect(editor.box("dense1").locator(".box-fault")).toContainText("outputs");
  await page.keyboard.press("Control+z");
  await expect(editor.wire("dense1")).toHaveText("batch×48 f32");
  await editor.set({ outputs: "width + 1" });
  await page.locator(".variable").getByLabel("Name").fill("hidden");
  await page.keyboard.press("Enter");
  expect(firstGraph(await editor.design()).nodes[1].attributes).toEqual({ outputs: "=hidden + 1" });

  // A pasted copy keeps the wires within it, under its own names.
  const [top, bottom] = [await editor.box("dense1").boundingBox(), await editor.box("relu1").boundingBox()];
  await editor.box("dense3").click();
  await page.keyboard.press("Escape");
  await page.keyboard.down("Shift");
  await editor.drag({ x: top.x - 30, y: top.y + 5 }, { x: bottom.x + 20, y: bottom.y + 20 });
  await page.keyboard.up("Shift");
  await page.keyboard.press("Control+c");
  await editor.canvas.hover({ position: { x: 130, y: 200 } });
  await page.keyboard.press("Control+v");
  await expect(editor.box("dense4")).toBeVisible();
  expect(wiring(firstGraph(await editor.design()))).toEqual({ ...chain, dense4: ["flatten"], relu2: ["dense4"] });
});

test("a file with loops, buffers and odd names is edited and saved whole", async ({ page, editor, server }) => {
  const odd = "<b>x</b>";
  const slice = `{"id": "tail", "operator": "Slice", "inputs": ["b"], "attributes": {"starts": [1], "ends": [9223372036854775807]}}`;
  writeFileSync(
    server.path("two.weft"),
    `{"format": "weft-design", "version": 2, "graphs": [
      {"name": "first", "inputs": [{"name": "${odd}", "shape": [3]}], "outputs": [{"name": "shared", "from": "loop"}],
       "nodes": [{"id": "loop", "operator": "Loop", "inputs": ["${odd}"], "attributes": {"count": 2},
                  "bodies": [{"inputs": ["trip", "value"], "outputs": ["value"]}]}]},
      {"name": "second", "inputs": [{"name": "b", "shape": [3]}], "nodes": [${slice}], "outputs": ["tail"]}]}`,
  );
  await page.getByRole("button", { name: "Open a design" }).click();
  await page.getByRole("button", { name: "two.weft" }).click();
  await expect(editor.box(odd).locator("strong")).toHaveText(odd);
  await expect(editor.wire("tail")).toHaveText("2 f32");
  await editor.connect("shared", "b");

  await editor.box("loop").dblclick();
  await editor.canvas.locator(".box[data-kind=input][data-name=value]").click();
  await page.getByRole("option", { name: "Add", exact: true }).first().click();
  await expect(editor.box("add").locator(".box-fault")).toContainText("Wire a value into its port");
  await editor.properties
    .getByLabel(/^Port /)
    .nth(1)
    .selectOption(odd);
  await page.getByRole("button", { name: "Show everything" }).click();
  await page.keyboard.press("Control+s");
  await expect(page.locator("[data-sync]")).toHaveText("Saved");

  const text = readFileSync(server.path("two.weft"), "utf8");
  const [first, second] = JSON.parse(text).graphs;
  expect(first.nodes[0].bodies[0]).toMatchObject({ nodes: [{ inputs: ["value", odd] }], outputs: [{ from: "add" }] });
  expect(second.inputs[0].buffer).toBe("shared");
  expect(text).toContain("9223372036854775807");
});

test("PyTorch weights load into a design that they fit, and into no other", async ({ page, editor, server }) => {
  const template = fileURLToPath(new URL("../../templates/mnist-dense.weft", import.meta.url));
  execFileSync(weft, ["export", template, "--out", server.path("digits.pth")], { stdio: "pipe" });
  await editor.start("Digits, dense");
  await editor.menu("Load weights");
  await page.getByRole("button", { name: "digits.pth" }).first().click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await editor.select("dense1");
  await expect(page.getByText("Its weights come from the file")).toBeVisible();
  await editor.set({ outputs: 100 });
  await editor.menu("Load weights");
  await page.getByRole("button", { name: "digits.pth" }).first().click();
  await expect(page.getByRole("dialog")).toContainText("dense1.bias is [128] but must be [100]");
});

test("an ONNX file gets a new head, keeps its other weights, and has them frozen", async ({ page, editor }) => {
  await editor.start("Digits, dense");
  await editor.menu("Export");
  await page.getByLabel("File name").fill("digits");
  await page.keyboard.press("Enter");
  await expect(page.locator(".toast")).toContainText("Exported digits.onnx");
  await editor.menu("Open");
  await page.getByRole("button", { name: "digits.onnx" }).click();

  await page.getByLabel("Outputs of the head").fill("3");
  await page.getByRole("button", { name: "Replace the head" }).click();
  await expect(editor.canvas.locator(".box[data-kind=output]")).toContainText("batch×3");
  await page.getByRole("button", { name: "Freeze all but the head" }).click();
  const layers = firstGraph(await editor.design()).nodes.filter(({ operator }) => operator === "Dense");
  expect(layers.map(({ attributes, notes }) => [attributes.outputs, notes?.frozen])).toEqual([
    [128, "true"],
    [64, "true"],
    [3, undefined],
  ]);
  await page.keyboard.press("f");
  await editor.select(layers[1].id);
  await expect(editor.properties).toContainText("Its weights come from the file");
  await editor.select(layers[2].id);
  await expect(editor.properties).toContainText("Its weights start at random");
});
