// The classes of src/bindings. Structured arguments and results are JSON text.

export type HostCallback = (message: string) => void;

export interface Addon {
  VERSION: string;
  NativeAcpClient: new (callback: HostCallback) => NativeAcpClient;
  NativeAcpProvider: new (settingsPath: string, callback: HostCallback) => NativeAcpProvider;
}

/** A native object that asks its host questions. */
export interface Asker {
  answer(id: number, answer: string): void;
}

export interface NativeAcpClient extends Asker {
  start(options: string): Promise<string>;
  openSession(id?: string): Promise<NativeAcpSession>;
  close(): Promise<void>;
}

export interface NativeAcpSession {
  id(): string;
  state(): string;
  takeIdleUpdates(): string;
  select(choice: string): Promise<void>;
  prompt(blocks: string): Promise<NativeAcpTurn>;
  close(): void;
}

export interface NativeAcpTurn {
  next(): Promise<string>;
  cancel(): void;
}

export interface NativeAcpProvider extends Asker {
  status(): string;
  projectProblem(settingsPath: string): Promise<string | null>;
  footer(key: string): string | null;
  models(): string;
  takeModelsChanged(): boolean;
  restoreModels(storePath: string): void;
  discover(cwd: string): Promise<void>;
  inspect(key: string, cwd: string): Promise<string>;
  selectMode(key: string, cwd: string, mode: string): Promise<string>;
  restoreMode(key: string, mode: string): void;
  takeAside(key: string): string;
  exchange(): NativeAcpExchange;
  close(): Promise<void>;
}

export interface NativeAcpExchange {
  prepare(request: string): Promise<string>;
  send(payload: string): void;
  next(): Promise<string>;
  abort(): void;
  close(): void;
}
