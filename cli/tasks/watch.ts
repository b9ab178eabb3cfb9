import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { isTemporary } from '../../core/errors.ts';
import { printable } from '../output.ts';

const EVERY_MS = 2000;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

/** Redraws a terminal. Into a pipe, and with `--json`, it prints each change once. Ends when the pipe is closed. */
export async function watch<Value>(
  command: Command,
  read: () => Promise<Value>,
  forPeople: (value: Value) => string,
): Promise<void> {
  const { json } = command.optsWithGlobals();
  const { stdout } = process;
  let isClosed = false;
  stdout.once('error', () => {
    isClosed = true;
  });
  for (let shown: string | undefined; !isClosed; await sleep(EVERY_MS)) {
    try {
      const value = await read();
      const current = JSON.stringify(value);
      if (stdout.isTTY && !json) stdout.write(`${CLEAR_SCREEN}${toHeight(forPeople(value), stdout.rows)}\n`);
      else if (current !== shown) console.log(json ? current : `${forPeople(value)}\n`);
      shown = current;
    } catch (error) {
      // A server that restarts should not end the watch. One that never answered is likely the wrong one.
      const { code, message } = error as Error & { code?: string };
      if (!isTemporary(code) || shown === undefined) throw error;
      console.error(`warning: ${printable(message)}`);
    }
  }
}

/** Keeps the headings and the newest rows on the screen. */
function toHeight(text: string, rows: number): string {
  const lines = text.split('\n');
  return rows < 3 || lines.length < rows ? text : [...lines.slice(0, rows - 2), '…'].join('\n');
}
