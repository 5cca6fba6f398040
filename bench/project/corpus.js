// Seeded text whose words are as uneven in frequency as a real language's (Zipf's law).

const SYLLABLES =
  "ba co di fe gu ha ji ko lu ma ne or pa qui re st th un vi wo ex yl za ing er tion".split(" ");
const VOCABULARY_SIZE = 50_000;

export class Corpus {
  #seed = 1;
  #words = Array.from({ length: VOCABULARY_SIZE }, (_, rank) => {
    const length = 1 + Math.floor(Math.log10(rank + 2) * 0.6 + this.random() * 2);
    return Array.from({ length }, () => this.pick(SYLLABLES)).join("");
  });

  random() {
    this.#seed = (this.#seed * 48_271) % 2_147_483_647;
    return this.#seed / 2_147_483_647;
  }

  pick(items) {
    return items[Math.floor(this.random() * items.length)];
  }

  word() {
    return this.#words[Math.floor(VOCABULARY_SIZE ** this.random()) - 1];
  }

  sentence(words) {
    const text = Array.from({ length: words }, () => this.word()).join(" ");
    return text[0].toUpperCase() + text.slice(1);
  }

  /** A title, and a body of 2 KB. */
  item() {
    let body = "";
    while (body.length < 2048) {
      body += `${this.sentence(12)}.${this.random() < 0.2 ? "\n\n" : " "}`;
    }
    return { title: this.sentence(6), body };
  }

  /** One to three words. In every fourth query, two letters have changed places. */
  query() {
    const words = this.sentence(this.pick([1, 2, 3]));
    return this.random() < 0.25 ? words.replace(/(\w\w)(\w)(\w)/, "$1$3$2") : words;
  }
}
