// `/docs`, `/docs-publish` and `/backlog`. None of them calls a model.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { BacklogRepository, DocsRepository } from "../../index.d.ts";
import { lazily } from "../pi/lazy.ts";
import type { Picker } from "../pi/screen.ts";
import { tell } from "../pi/tell.ts";

type Collection = DocsRepository | BacklogRepository;

export function browseDocs(
  docs: DocsRepository,
  words: string,
  context: ExtensionContext,
): Promise<void> {
  return browse(docs, words.trim(), context, async (words) => {
    const { DocsFinder } = await lazily(() => import("./docs-finder.ts"));
    return new DocsFinder(docs, words);
  });
}

export function browseBacklog(
  backlog: BacklogRepository,
  words: string,
  context: ExtensionContext,
): Promise<void> {
  return browse(backlog, words.trim(), context, async (words) => {
    const { Board } = await lazily(() => import("./board.ts"));
    return new Board(backlog, words);
  });
}

export function publishDocs(docs: DocsRepository, context: ExtensionContext): Promise<void> {
  return tell(context, async () => {
    context.ui.setStatus("docs", "Publishing the docs…");
    try {
      return (await docs.callTool({ action: "publish" })).text;
    } finally {
      context.ui.setStatus("docs", undefined);
    }
  });
}

/** `words` are a code to open, or else something to search for. */
function browse(
  collection: Collection,
  words: string,
  context: ExtensionContext,
  makePicker: (words: string) => Promise<Picker>,
): Promise<void> {
  return tell(context, async () => {
    const named = words ? await collection.getOneById(words) : undefined;
    if (context.mode !== "tui") {
      const search = words ? { action: "select", query: words } : { action: "list" };
      return (await collection.callTool(named ? { action: "get", code: words } : search)).text;
    }

    const { show } = await lazily(() => import("../pi/screen.ts"));
    const { readItem } = await lazily(() => import("./item-view.ts"));
    if (named) {
      return readItem(collection, named.code, context);
    }
    const picker = await makePicker(words);
    for (;;) {
      await picker.load();
      const code = await show(context, picker);
      if (code === undefined) {
        return undefined;
      }
      await readItem(collection, code, context);
    }
  });
}
