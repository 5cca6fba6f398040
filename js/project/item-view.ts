import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { BacklogItem, BacklogRepository, DocItem, DocsRepository } from "../../index.d.ts";
import { Reader } from "../pi/reader.ts";
import { oneLine, show } from "../pi/screen.ts";

type Item = Partial<BacklogItem & DocItem>;

/** Shows one whole item until Esc. */
export async function readItem(
  collection: DocsRepository | BacklogRepository,
  code: string,
  context: ExtensionContext,
): Promise<undefined> {
  const item: Item = await collection.getOneByIdOrFail(code);
  const describe = (other: Item): string =>
    [`\`${other.code}\``, literal(other.title), other.status && `(${literal(other.status)})`].join(
      " ",
    );
  const lookUp = (codes: string[] = []): Promise<string[]> =>
    Promise.all(
      codes.map(async (code) => {
        const other = await collection.getOneById(code).catch(() => undefined);
        return describe(other ?? { code, title: "not found" });
      }),
    );
  const children: Item[] = (await collection.listBy({ parentCode: code })).items;
  const labels = [
    item.status,
    item.priority,
    item.type,
    ...(item.domain ?? []),
    ...(item.tags ?? []).map((tag) => `#${tag}`),
  ];

  const sections = [
    [
      `\`${item.code}\``,
      ...labels.filter(Boolean).map(literal),
      `updated ${literal(item.updatedAt?.slice(0, 10))}`,
    ].join(" · "),
    item.summary && `*${literal(item.summary)}*`,
    list("Parent", await lookUp(item.parentCode ? [item.parentCode] : [])),
    list("Depends on", await lookUp(item.dependsOn)),
    list("Children", children.map(describe)),
    item.body && `---\n\n${item.body}`,
    item.metadata &&
      `**Metadata**\n\n\`\`\`json\n${JSON.stringify(item.metadata, null, 2)}\n\`\`\``,
  ];
  await show(context, new Reader(item.title ?? code, sections.filter(Boolean).join("\n\n")));
  return undefined;
}

function list(heading: string, rows: string[]): string {
  return rows.length === 0 ? "" : [`**${heading}**\n`, ...rows.map((row) => `- ${row}`)].join("\n");
}

/** Text that Markdown shows as it is. */
function literal(text = ""): string {
  return oneLine(text).replace(/[\\`*_[\]<>#~|]/g, "\\$&");
}
