import { seededRandom } from "../__test__/harness/random.js";

/** Every choice of a run. A seed fixes the choices, though not how the processes interleave. */
export class Dice {
  #random;

  constructor(seed) {
    this.#random = seededRandom(seed);
  }

  below(limit) {
    return Math.floor(this.#random() * limit);
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  shuffle(items) {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }

  /** Dice of their own, for what throws them an unknown number of times. */
  fork() {
    return new Dice(this.below(2 ** 30));
  }
}
