import { expect } from "@playwright/test";

async function centreOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

/** What a user does to a design, by mouse and keyboard. Boxes go by their names, and places are pixels in the canvas. */
export class Editor {
  constructor(page) {
    this.page = page;
    this.canvas = page.locator(".canvas");
    this.properties = page.getByRole("region", { name: "Properties" });
  }

  /** From the start screen, by a card's title. */
  async start(title = "Empty design") {
    await this.page.locator(".cards").getByRole("button", { name: title }).click();
    await this.page.locator(".canvas[aria-busy=false]").waitFor();
  }

  box(name) {
    return this.canvas.locator(`.box[data-name=${JSON.stringify(name)}]`);
  }

  /** The label of a wire that leaves a box, such as "batch × 10". Clicking it chooses the wire. */
  wire(from) {
    return this.canvas.locator(`.wire-label[data-from=${JSON.stringify(from)}]`).first();
  }

  async drag(from, to) {
    await this.page.mouse.move(from.x, from.y);
    await this.page.mouse.down();
    await this.page.mouse.move(to.x, to.y, { steps: 4 });
    await this.page.mouse.up();
  }

  async pointAt(place) {
    const { x, y } = await this.canvas.boundingBox();
    return { x: x + place.x, y: y + place.y };
  }

  /** Answers the search that is open, and gives the new box's name. The box is left selected. */
  async pick(operator) {
    await this.page.getByRole("dialog", { name: "Add a node" }).getByRole("combobox").fill(operator);
    await this.page.keyboard.press("Enter");
    return this.canvas.locator(".selected > .box").getAttribute("data-name");
  }

  /** Double-clicks empty space. "Input" and "Output" serve as operators. */
  async add(operator, place) {
    await this.canvas.dblclick({ position: place });
    return this.pick(operator);
  }

  /** Drops a wire from a box on the empty space below it. */
  async addAfter(name, operator, offset = { x: 0, y: 45 }) {
    const from = await centreOf(this.box(name).locator(".source").first());
    await this.drag(from, { x: from.x + offset.x, y: from.y + offset.y });
    return this.pick(operator);
  }

  async connect(from, to, port = 0) {
    const source = this.box(from).locator(".source").first();
    const target = this.box(to).locator(`.target[data-handleid="${port}"]`);
    await this.drag(await centreOf(source), await centreOf(target));
  }

  async select(name) {
    await this.page.getByRole("tab", { name: "Properties" }).click();
    await this.box(name).click();
  }

  /** Fills fields of the selected box by their labels: `{ outputs: 10 }`, `{ Shape: "batch, 784", Source: "file" }`. */
  async set(fields) {
    for (const [label, value] of Object.entries(fields)) {
      const field = this.properties.getByLabel(label, { exact: true });
      if (typeof value === "boolean") {
        await field.setChecked(value);
      } else if (await field.evaluate((element) => element.tagName === "SELECT")) {
        await field.selectOption(String(value));
      } else {
        await field.fill(String(value));
        await field.press("Enter");
      }
    }
  }

  async addVariable(name, value) {
    await this.page.getByRole("tab", { name: "Variables" }).click();
    await this.page.getByRole("button", { name: "Add a variable" }).click();
    await this.page.locator(".variable").last().getByLabel("Name").fill(name);
    await this.page.keyboard.press("Enter");
    await this.page.getByLabel(`Value of ${name}`).fill(String(value));
    await this.page.keyboard.press("Enter");
  }

  async menu(item) {
    await this.page.getByRole("button", { name: "File", exact: true }).click();
    await this.page.getByRole("menuitem", { name: item }).click();
  }

  /** Waits until the server has every edit. */
  async autosaved() {
    await expect(this.page.locator("[data-sync]")).toHaveAttribute("data-sync", "saved");
  }

  /** The design as the server holds it. */
  async design() {
    await this.autosaved();
    const address = new URL(this.page.url());
    const document = new URLSearchParams(address.hash.slice(1)).get("document");
    const route = `${address.origin}/api/documents/get${address.search}`;
    const answer = await this.page.request.post(route, { data: { document }, headers: { Origin: address.origin } });
    return (await answer.json()).design;
  }
}
