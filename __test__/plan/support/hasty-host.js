// A host that rejects each revision the instant that it can, each time in another way.

import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";

const [file, count] = process.argv.slice(2);
const WAYS = [
  (verdict) => writeFileSync(file, JSON.stringify(verdict)),
  (verdict, status) => writeFileSync(file, JSON.stringify({ ...status, ...verdict })),
  (verdict) => {
    writeFileSync(`${file}.new`, JSON.stringify(verdict));
    renameSync(`${file}.new`, file);
  },
  (verdict) => {
    rmSync(file);
    writeFileSync(file, JSON.stringify(verdict));
  },
];

for (let revision = 1; revision <= count; ) {
  const status = JSON.parse(readFileSync(file, "utf8"));
  if (status.approval === "pending" && status.revision === revision) {
    WAYS[revision % WAYS.length]({ approval: "rejected", reason: `No. ${revision}` }, status);
    revision++;
  }
}
