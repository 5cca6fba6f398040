import { compositionOf } from "./composition.ts";
import { PipaException } from "./exception.ts";
import { PI_EVENTS_SYMBOLS } from "./feature.ts";
import { pipa } from "./session.ts";
import type { RepositoryKey } from "./types.ts";

/** The token of each injected parameter, by position. */
type Tokens = Record<number, string>;

/** Has {@link withDependenciesResolved} fill a constructor parameter with what `token` provides. */
export function InjectParam(token: string): ParameterDecorator {
  return (target, _method, position) => {
    // A subclass with injections of its own has a constructor of its own.
    const own = Object.getOwnPropertyDescriptor(target, PI_EVENTS_SYMBOLS.parameters)?.value;
    Reflect.set(target, PI_EVENTS_SYMBOLS.parameters, { ...own, [position]: token });
  };
}

/** {@link InjectParam} for a repository. */
export function InjectRepository(token: RepositoryKey | (string & {})): ParameterDecorator {
  return InjectParam(token);
}

/**
 * Makes an instance. `args` fill the parameters that are not injected, in order. The providers
 * are those of the `PipaApi` among `args`, or else of the main session.
 */
export function withDependenciesResolved<T>(
  Class: new (...parameters: never[]) => T,
  ...args: unknown[]
): T {
  const tokens: Tokens = Reflect.get(Class, PI_EVENTS_SYMBOLS.parameters) ?? {};
  const parameters = [...args];
  // Integer keys come in ascending order, so each lands where it belongs.
  for (const [position, token] of Object.entries(tokens)) {
    const session = args.find((arg) => compositionOf(arg)) ?? pipa();
    parameters.length = Math.max(parameters.length, Number(position));
    parameters.splice(Number(position), 0, provided(session, token, Class.name));
  }
  return Reflect.construct(Class, parameters);
}

/** What `token` provides in the session of a `PipaApi`. `user` is who needs it, for the error. */
export function provided<T>(session: unknown, token: string, user: string): T {
  const providers = compositionOf(session)?.providers;
  if (!providers?.has(token)) {
    throw new PipaException(
      `${user} needs "${token}", which no feature has provided. Compose its feature first. ` +
        "A feature's own providers are there once its `initialize` has returned.",
    );
  }
  return providers.get(token) as T;
}
