// What a run has found, and the table that it ends with.

export const CHECKS = {
  lost: "Nothing acknowledged is lost",
  twice: "Nothing runs twice",
  crash: "Pi never crashes",
  hang: "Pi never hangs",
  recovery: "All works once a fault is over",
  processes: "No process leaks",
  threads: "No thread leaks",
  descriptors: "No descriptor leaks",
  memory: "No memory leaks",
};

export class Report {
  /** What is going on, which a finding is filed under. */
  stage = "start";
  /** For each check that was made, what it looked at. */
  figures = {};
  #findings = new Map();
  #stages = [];
  #isVerbose;

  constructor({ verbose }) {
    this.#isVerbose = verbose;
  }

  /** Shows what is no failure, such as a job that a fault has refused. */
  note(detail) {
    if (this.#isVerbose) {
      console.log(`  ${detail.slice(0, 300)}`);
    }
  }

  /** Records that `check` has failed, once for each `detail`. */
  fail(check, detail) {
    if (!this.#findings.has(detail)) {
      this.#findings.set(detail, check);
      console.log(`✗ ${check}, in ${this.stage}: ${detail}`);
    }
  }

  failuresOf(check) {
    return [...this.#findings.values()].filter((failed) => failed === check).length;
  }

  /** Runs one stage, whose `work` says what it did. */
  async during(stage, work) {
    const started = Date.now();
    this.stage = stage;
    console.log(`${stage}…`);
    const summary = await work();
    this.#stages.push([stage, summary, `${Math.round((Date.now() - started) / 1000)} s`]);
  }

  skip(stage, reason) {
    this.#stages.push([stage, `SKIPPED: ${reason}`, ""]);
  }

  print() {
    const checks = Object.entries(CHECKS).map(([check, promise]) => {
      const failures = this.failuresOf(check);
      const verdict = check in this.figures ? "ok" : "SKIPPED";
      return [promise, this.figures[check] ?? "", failures > 0 ? `FAILED (${failures})` : verdict];
    });
    printTable([["Fault", "What was done", "Time"], ...this.#stages]);
    printTable([["Check", "Over (for Pi alone)", "Result"], ...checks]);
  }
}

function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])));
  console.log(`\n${lines.map((cells) => cells.join("  ").trimEnd()).join("\n")}`);
}
