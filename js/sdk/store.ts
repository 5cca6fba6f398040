const VALUES = Symbol.for("pi-bosun.store");

/** Values that every feature in this process shares. They are kept in memory only. */
export const PipaStore = {
  /** The value under `key`, if one was set. */
  get<T = unknown>(key: string): T | undefined {
    return values().get(key) as T | undefined;
  },
  /** Replaces the value under `key`. */
  set(key: string, value: unknown): void {
    values().set(key, value);
  },
};

function values(): Map<string, unknown> {
  const globals = globalThis as Record<symbol, Map<string, unknown> | undefined>;
  globals[VALUES] ??= new Map();
  return globals[VALUES];
}
