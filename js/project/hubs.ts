// The tools as classes, with a method for each action. Each takes the action's parameters.

import type * as Api from "../../index.d.ts";
import { Hub, type Result } from "../sdk/hub.ts";
import type { PipaApi } from "../sdk/types.ts";

type Coded = { code: string };

/** The actions that the `docs` and `backlog` tools share. */
export class CollectionHub<Item, Draft extends object, Query extends object> extends Hub {
  instantiate(parameters: Draft): Result<Api.Brief<Item>> {
    return this.run("instantiate", parameters);
  }

  list(parameters?: Query): Result<Api.Page<Api.Brief<Item>>> {
    return this.run("list", parameters);
  }

  select(parameters: Query & { query: string }): Result<Api.Page<Api.Hit<Item>>> {
    return this.run("select", parameters);
  }

  get(parameters: Coded & { offset?: number }): Result<Api.Brief<Item>> {
    return this.run("get", parameters);
  }

  updateFrontmatter(
    parameters: Coded & { field: string; value: unknown },
  ): Result<Api.Brief<Item>> {
    return this.run("update-frontmatter", parameters);
  }

  updateBody(parameters: Coded & Api.BodyEdit & { summary?: string }): Result<Api.Brief<Item>> {
    return this.run("update-body", parameters);
  }

  updateMetadata(parameters: Coded & { metadata: object }): Result<Api.Brief<Item>> {
    return this.run("update-metadata", parameters);
  }

  remove(parameters: Coded): Result<Api.Brief<Item>> {
    return this.run("remove", parameters);
  }
}

/** The `docs` tool, for code. It needs `DocsFeature` in the session. */
export class DocsHub extends CollectionHub<Api.DocItem, Api.NewDoc, Api.DocQuery> {
  constructor(pipa: PipaApi) {
    super(pipa, "docs");
  }

  publish(): Result<Api.PublishedSite> {
    return this.run("publish");
  }
}

/** The `backlog` tool, for code. It needs `BacklogFeature` in the session. */
export class BacklogHub extends CollectionHub<
  Api.BacklogItem,
  Api.NewBacklogItem,
  Api.BacklogQuery
> {
  constructor(pipa: PipaApi) {
    super(pipa, "backlog");
  }

  ready(parameters?: Api.BacklogQuery): Result<Api.Page<Api.Brief<Api.BacklogItem>>> {
    return this.run("ready", parameters);
  }
}
