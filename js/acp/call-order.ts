/** Pi's `executionMode` for calls that arrive one by one: a sequential call runs alone, in its turn. */
export class CallOrder {
  /** Each settles when its call has ended, and never rejects. */
  readonly #open = new Set<Promise<unknown>>();
  #lastSequential: Promise<unknown> = Promise.resolve();

  run<T>(mode: "sequential" | "parallel" | undefined, call: () => Promise<T>): Promise<T> {
    const isSequential = mode === "sequential";
    const result = (isSequential ? Promise.all(this.#open) : this.#lastSequential).then(call);
    const forget = (): boolean => this.#open.delete(ended);
    const ended: Promise<unknown> = result.then(forget, forget);
    this.#open.add(ended);
    if (isSequential) {
      this.#lastSequential = ended;
    }
    return result;
  }
}
