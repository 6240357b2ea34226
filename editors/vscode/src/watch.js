// Runs one `proofrun watch --json`, and restarts it whenever it ends.
const { spawn } = require("node:child_process");
const readline = require("node:readline");

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 30_000;

const unknown = (problem) => ({ state: "unknown", summary: "unknown", problem, checks: [] });

class Watch {
  update = unknown("no answer yet");
  #retryMs = FIRST_RETRY_MS;
  #disposed = false;
  #process;
  #timer;

  constructor(executable, project, onChange) {
    Object.assign(this, { executable, project, onChange });
    this.#start();
  }

  dispose() {
    this.#disposed = true;
    clearTimeout(this.#timer);
    this.#process.kill();
  }

  #start() {
    let complaint = "";
    const options = { cwd: this.project, stdio: ["ignore", "pipe", "pipe"] };
    this.#process = spawn(this.executable, ["watch", "--json"], options);
    this.#process.on("error", (error) => {
      complaint = `${error.message}; put proofrun on PATH or set proofrun.executable`;
    });
    this.#process.on("close", () => this.#retry(complaint.trim() || "proofrun watch ended"));
    this.#process.stderr.setEncoding("utf8").on("data", (text) => {
      complaint = (complaint + text).slice(-2000);
    });
    readline.createInterface({ input: this.#process.stdout }).on("line", (line) => this.#take(line));
  }

  #take(line) {
    try {
      this.#show(JSON.parse(line));
      this.#retryMs = FIRST_RETRY_MS;
    } catch {
      this.#show(unknown("proofrun watch printed something that is not a status"));
    }
  }

  #retry(problem) {
    if (this.#disposed) return;
    this.#timer = setTimeout(() => this.#start(), this.#retryMs);
    this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
    this.#show(unknown(problem));
  }

  #show(update) {
    this.update = update;
    if (!this.#disposed) this.onChange();
  }
}

module.exports = { Watch };
