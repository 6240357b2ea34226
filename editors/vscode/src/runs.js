// Runs the stale checks, one command at a time for each project, and shows the output in a channel.
const { spawn } = require("node:child_process");

class Runs {
  #processes = new Map();

  constructor(output) {
    this.output = output;
  }

  start(executable, project) {
    if (this.#processes.has(project)) return this.output.show(true);
    if (!this.#processes.size) this.output.clear();
    this.output.appendLine(`${project}$ proofrun run-all --stale`);
    const run = spawn(executable, ["run-all", "--stale"], { cwd: project, stdio: ["ignore", "pipe", "pipe"] });
    this.#processes.set(project, run);
    for (const stream of [run.stdout, run.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => this.output.append(text));
    }
    run.on("error", (error) => this.output.appendLine(error.message));
    run.on("close", (code) => {
      this.#processes.delete(project);
      if (code && !run.killed) this.output.show(true);
    });
  }

  stop() {
    for (const run of this.#processes.values()) run.kill();
  }
}

module.exports = { Runs };
