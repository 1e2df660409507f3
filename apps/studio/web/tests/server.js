import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const weft = resolve(process.env.WEFT ?? fileURLToPath(new URL("../../../../build/bin/weft", import.meta.url)));

/** `weft studio`, in an empty folder of its own. */
export class Server {
  folder = mkdtempSync(join(tmpdir(), "weft-studio-"));
  /** With the token, which is new at each start. */
  address;
  #process;

  /** Started again, it takes the port that it had. */
  async start() {
    const port = this.address ? new URL(this.address).port : "0";
    this.#process = spawn(weft, ["studio", "--port", port, "--no-browser"], { cwd: this.folder });
    let messages = "";
    this.#process.stderr.on("data", (text) => (messages += text));
    this.address = await new Promise((resolve, reject) => {
      createInterface(this.#process.stdout).once("line", resolve);
      this.#process.once("error", reject);
      this.#process.once("close", () => reject(new Error(`weft studio ended: ${messages}`)));
    });
  }

  /** Gives it no chance to tidy up. */
  async kill() {
    if (this.#process.kill("SIGKILL")) await once(this.#process, "exit");
  }

  async remove() {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }

  path(name) {
    return join(this.folder, name);
  }
}
