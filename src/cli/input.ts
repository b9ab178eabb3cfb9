import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { InvalidArgumentError } from 'commander';
import { abort } from './exit.ts';

/** A file, or standard input for "-". */
export async function readBytes(path: string): Promise<Buffer> {
  try {
    return await (path === '-' ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    abort('invalid', `Cannot read ${path}: ${(error as Error).message}`);
  }
}

export function numberArgument(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text))) throw new InvalidArgumentError('It has to be a number.');
  return Number(text);
}

export function listArgument(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}
