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

export async function readText(path: string): Promise<string> {
  const bytes = await readBytes(path);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    abort('invalid', `${path} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function numberArgument(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text))) throw new InvalidArgumentError('It has to be a number.');
  return Number(text);
}

export function listArgument(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}
