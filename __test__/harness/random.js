/** Park and Miller's generator: the same numbers below 1 for the same seed. */
export function seededRandom(seed) {
  const MODULUS = 2_147_483_647;
  let state = (seed % (MODULUS - 1)) + 1;
  const random = () => {
    state = (state * 48_271) % MODULUS;
    return state / MODULUS;
  };
  // The first number is small whenever the seed is.
  random();
  return random;
}
