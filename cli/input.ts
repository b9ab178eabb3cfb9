import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { InvalidArgumentError, Option } from 'commander';
import { abort } from './exit.ts';

/** A file, or standard input for "-". */
export async function readBytes(path: string): Promise<Buffer> {
  try {
    return await (path === '-' ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    abort('invalid', `Cannot read ${path}: ${(error as Error).message}`);
  }
}

export async function readText(path: string, encoding = 'utf-8'): Promise<string> {
  return decodeText(await readBytes(path), path, encoding);
}

/** `path` names the bytes in errors. */
export function decodeText(bytes: Buffer, path: string, encoding = 'utf-8'): string {
  const text = decode(bytes, encoding);
  // UTF-16 can be valid in another encoding too, where every second character is then a NUL.
  if (text === undefined || text.slice(0, 4).includes('\0')) {
    abort(
      'invalid',
      `${path === '-' ? 'Standard input' : path} is not ${encoding.toUpperCase()} text. Name its encoding with --encoding, such as windows-1252 (Excel's CSV) or utf-16le (Excel's Unicode text, PowerShell), or save it as UTF-8.`,
    );
  }
  return text;
}

/** For a result file: invalid bytes become U+FFFD instead of causing an error. */
export async function readLossyText(path: string, encoding = 'utf-8'): Promise<string> {
  return decode(await readBytes(path), encoding, false) ?? '';
}

function decode(bytes: Buffer, encoding: string, fatal = true): string | undefined {
  const decoder = new TextDecoder(encoding, { fatal });
  try {
    // As a stream, since Node 20 otherwise reads windows-1252 as Latin-1, and loses € and ’.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return undefined;
  }
}

export function encodingOption(): Option {
  return new Option('--encoding <name>', 'of the file, such as windows-1252 or utf-16le (default: utf-8)').argParser(
    (name) => {
      try {
        return new TextDecoder(name).encoding;
      } catch {
        throw new InvalidArgumentError('It has to be an encoding such as utf-8, windows-1252, utf-16le or utf-16be.');
      }
    },
  );
}

export function numberArgument(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text))) throw new InvalidArgumentError('It has to be a number.');
  return Number(text);
}
