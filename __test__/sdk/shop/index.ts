// An extension of its own that depends on the packed package, and uses each pattern of the SDK.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { PipaApi, PipaPayload } from "pi-bosun/sdk";
import {
  applyFeatures,
  BacklogFeature,
  config,
  DocsFeature,
  DocsHub,
  InjectParam,
  InjectRepository,
  PipaBaseFeature,
  PipaEvent,
  PipaRepository,
  PipaStore,
  pipa,
  withDependenciesResolved,
} from "pi-bosun/sdk";

declare module "pi-bosun/sdk" {
  interface DomainEventMap {
    order_placed: { id: string };
  }
}

const log: string[] = [];

class CatalogRepository extends PipaRepository<{ id: string; stock: number }> {}

class OrderRepository extends PipaRepository<{ id: string; product: string }> {
  constructor(
    pipa: PipaApi,
    @InjectParam("catalog") readonly catalog: CatalogRepository,
  ) {
    super(pipa, { path: "orders.json" });
  }
}

class OrderTool {
  constructor(
    readonly pipa: PipaApi,
    @InjectRepository("order") protected readonly orders: OrderRepository,
    @InjectRepository("catalog") protected readonly catalog: CatalogRepository,
  ) {}

  async place(product: string): Promise<string> {
    await this.catalog.add({ id: product, stock: 3 });
    await this.catalog.update(product, { stock: 2 });
    const { id } = await this.orders.add({ product });
    this.pipa.events.emit("order_placed", { id });
    await withDependenciesResolved(DocsHub, this.pipa).instantiate({
      title: `Order of ${product}`,
    });
    await this.orders.delete((await this.orders.add({ product: "mistake" })).id);
    return JSON.stringify({
      stock: (await this.catalog.getOneByIdOrFail(product)).stock,
      orders: (await this.orders.findBy(() => true)).map((order) => order.product),
      sharesCatalog: this.orders.catalog === this.catalog,
    });
  }
}

class OrderFeature extends PipaBaseFeature {
  initialize(pi: ExtensionAPI) {
    pi.registerTool({
      name: "order",
      label: "Order",
      description: "Orders a product",
      parameters: { type: "object", properties: { product: { type: "string" } } },
      execute: async (_id, { product }: { product: string }) => {
        const text = await withDependenciesResolved(OrderTool, this.pipa).place(product);
        return { content: [{ type: "text", text }], details: {} };
      },
    });
    return {
      order: {
        retrieve: () => withDependenciesResolved(OrderRepository, this.pipa),
        dependencies: {
          catalog: { retrieve: () => withDependenciesResolved(CatalogRepository, this.pipa) },
        },
      },
    };
  }
}

class CatalogFeature extends PipaBaseFeature {
  initialize() {
    return { catalog: { retrieve: () => "the first value is kept, so this is never used" } };
  }
}

class GateMixin extends PipaBaseFeature {
  @PipaEvent("tool_call")
  refuseBash({ toolName }: PipaPayload<"tool_call">) {
    return toolName === "bash" ? { block: true, reason: "The shop has no shell." } : undefined;
  }
}

class ListenerFeature extends PipaBaseFeature {
  static mixins = [GateMixin];

  initialize(pi: ExtensionAPI): void {
    pi.registerCommand("log", {
      handler: async (_args, context) => context.ui.notify(log.splice(0).join("\n")),
    });
  }

  @PipaEvent("session_start")
  onStart(_event: PipaPayload<"session_start">, api: PipaApi): void {
    PipaStore.set("starts", (PipaStore.get<number>("starts") ?? 0) + 1);
    const isMain = pipa().sessionId === api.session.id;
    log.push(
      `start ${PipaStore.get("starts")} ${api.session.role} ${isMain} ${config().tasks.maxVisible}`,
    );
  }

  @PipaEvent("doc_created")
  @PipaEvent("backlog_created")
  onCreated(item: PipaPayload<"doc_created" | "backlog_created">): void {
    log.push(`created ${item.title}`);
  }

  @PipaEvent("order_placed")
  onOrder(order: PipaPayload<"order_placed">): void {
    log.push(`order with an id of ${order.id.length}`);
  }
}

export default async function (pi: ExtensionAPI): Promise<void> {
  await applyFeatures(pi, [
    DocsFeature,
    BacklogFeature,
    OrderFeature,
    CatalogFeature,
    ListenerFeature,
  ]);
}
