let last: Promise<unknown> = Promise.resolve();

/** Runs an `import()` after those before it. Pi's loader gives the second of two at once a half-loaded module. */
export function lazily<Module>(load: () => Promise<Module>): Promise<Module> {
  const loaded = last.then(load, load);
  last = loaded;
  return loaded;
}
