#!/usr/bin/env node
// Times the studio's editor in headless Chromium: bench/studio-editor.mjs [FILE.onnx]
// WEFT names the program. The default file is ONNX's ResNet-50, from `make peers`.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir, loadavg } from "node:os";
import { join } from "node:path";
import { launchBrowser } from "../apps/studio/web/tests/browser.js";
import { Editor } from "../apps/studio/web/tests/editor.js";
import { Server } from "../apps/studio/web/tests/server.js";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function findResnet() {
  const lib = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "weft-peers/onnx/lib");
  const python = readdirSync(lib).find((name) => /^python3\.\d\d$/.test(name));
  return join(lib, python, "site-packages/onnx/backend/test/data/light/light_resnet50.onnx");
}

/** 200 nodes, whose shapes all follow the first one's width. */
function longDesign() {
  const nodes = [{ id: "n0", operator: "Dense", inputs: ["x"], attributes: { outputs: 32 } }];
  for (let place = 1; place < 200; place++) {
    const operator = ["Add", "LayerNormalization", "Relu", "Tanh"][place % 4];
    const inputs = [`n${place - 1}`, ...(operator === "Add" ? [`n${place - 4}`] : [])];
    nodes.push({ id: `n${place}`, operator, inputs });
  }
  const graph = { inputs: [{ name: "x", shape: ["batch", 16] }], nodes, outputs: ["n199"] };
  return JSON.stringify({ format: "weft-design", version: 2, graphs: [graph] });
}

/** Milliseconds that the threads of the server and the browser has run for, which other programs' load barely changes. */
function processorTime(process = "self") {
  const read = (task, file) => readFileSync(`/proc/${process}/task/${task}/${file}`, "utf8").split(" ").filter(Boolean);
  const ofTask = (task) =>
    (process === "self" ? 0 : read(task, "schedstat")[0] / 1e6) +
    sum(read(task, "children").map((child) => processorTime(child)));
  return sum(readdirSync(`/proc/${process}/task`).map(ofTask));
}

/** Milliseconds, by the page's clock, from the next such event until a frame is drawn with a label that has this text. */
async function timeUntilShown(page, event, text, act) {
  await page.evaluate(
    ([event, text]) => {
      window.timing = new Promise((resolve) => {
        const isShown = () =>
          [...document.querySelectorAll(".wire-label")].some((label) => label.textContent.includes(text));
        const watch = ({ timeStamp }) => {
          const observer = new MutationObserver(() => {
            if (!isShown()) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
          });
          observer.observe(document.body, { subtree: true, childList: true, characterData: true });
        };
        addEventListener(event, watch, { once: true, capture: true });
      });
    },
    [event, text],
  );
  const before = processorTime();
  await act();
  const wall = await page.evaluate(() => window.timing);
  return { wall, processor: processorTime() - before };
}

function report(title, times) {
  const figures = (key) => {
    const sorted = times.map((time) => Math.round(time[key])).sort((one, other) => one - other);
    return `${sorted[sorted.length >> 1]} ms (${sorted[0]} to ${sorted.at(-1)})`;
  };
  console.log(`${title}: median of ${times.length}: ${figures("wall")}; processor time ${figures("processor")}`);
}

async function main() {
  const model = process.argv[2] ?? findResnet();
  const server = new Server();
  await server.start();
  const browser = await launchBrowser();
  const open = async (name) => {
    const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
    await page.goto(server.address);
    await page.getByRole("button", { name: "Open a design" }).click();
    // As long as a quick user takes to find the file.
    await page.waitForTimeout(1500);
    const { x, y } = await page.getByRole("dialog").getByRole("button", { name }).boundingBox();
    return { page, time: await timeUntilShown(page, "click", "×", () => page.mouse.click(x + 40, y + 10)) };
  };
  try {
    writeFileSync(server.path("long.weft"), longDesign());
    const { page } = await open("long.weft");
    const editor = new Editor(page);
    await editor.select("n0");
    let width = 100;
    const timeEdits = async (title) => {
      const times = [];
      while (times.length < 21) {
        await editor.properties.getByLabel("outputs", { exact: true }).fill(`${++width}`);
        await page.waitForTimeout(150);
        times.push(await timeUntilShown(page, "keydown", `×${width} `, () => page.keyboard.press("Enter")));
      }
      report(title, times);
    };
    await timeEdits("New shapes on 200 nodes, at a legible zoom");
    await page.getByRole("button", { name: "Show everything" }).click();
    await timeEdits("New shapes on 200 nodes, zoomed out");
    await page.close();

    const times = [];
    while (times.length < 5) {
      // A new name each time, so that the server has nothing cached.
      const name = `model${times.length}.onnx`;
      copyFileSync(model, server.path(name));
      const { page, time } = await open(name);
      times.push(time);
      await page.close();
    }
    report("The ONNX file open and laid out, with its shapes", times);
    console.log(`Load average ${loadavg()[0].toFixed(1)}`);
  } finally {
    await browser.close();
    await server.remove();
  }
}

await main();
