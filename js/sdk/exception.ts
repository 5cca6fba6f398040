/** A mistake in how features are composed, or an error of your own features. */
export class PipaException extends Error {
  override readonly name: string = "PipaException";
}
