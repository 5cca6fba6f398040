// Makes the writes `first` to `last` of one writer, and prints a line once each is acknowledged.

import { writeSync } from "node:fs";
import { BacklogRepository } from "pi-bosun";

const [name, shared, first, last] = process.argv.slice(2);
const backlog = new BacklogRepository();
let own = shared;
for (let index = Number(first); index <= Number(last); index++) {
  const mark = `${name}-${index}.`;
  const writes = [
    () => backlog.add({ title: "Item", body: mark, parentCode: shared }),
    () => backlog.updateBody(shared, { mode: "append", value: mark }),
    () => backlog.updateMetadata(own, { [mark]: true }),
    () => backlog.updateMetadata(shared, { [mark]: true }),
    async () => backlog.delete((await backlog.add({ title: "Removed", body: mark })).code),
  ];
  const { code } = await writes[index % writes.length]();
  own = index % writes.length === 0 ? code : own;
  writeSync(
    1,
    `${JSON.stringify({ index, mark, code, isRemoval: index % writes.length === 4 })}\n`,
  );
}
