import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where a hook or a `run` keeps something for the next process. Outside the project, which checks may be watching. */
export function stateFile(...key: unknown[]): string {
  const folder = join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'countersign');
  mkdirSync(folder, { recursive: true });
  return join(folder, digest(key));
}

export interface Memory<Value> {
  last: Value | null;
  save(value: Value | null): void;
}

export function remembered<Value>(...key: unknown[]): Memory<Value> {
  const file = stateFile(...key);
  return {
    last: existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : null,
    save: (value) => writeFileSync(file, JSON.stringify(value)),
  };
}

export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}
