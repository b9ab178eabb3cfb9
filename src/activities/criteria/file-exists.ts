import { constants, type FileHandle, open, readlink } from 'node:fs/promises';
import type { CriterionOf, Finding } from '../../core/criteria.ts';
import { count } from '../../core/text.ts';
import type { CheckContext } from './checker.ts';
import { locate } from './workspace.ts';

export async function fileExists(criterion: CriterionOf<'file_exists'>, context: CheckContext): Promise<Finding> {
  const { path, min_bytes = 1, contains } = criterion;
  const located = await locate(path, context);
  if (typeof located !== 'string') return located;

  // O_NOFOLLOW: it may have become a link since it was located. O_NONBLOCK: opening a FIFO would hang.
  const file = await open(located, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    // A folder on the way may have become a link too. Linux can say what was really opened.
    if (process.platform === 'linux' && (await readlink(`/proc/self/fd/${file.fd}`)) !== located) {
      throw new Error('the file moved while it was being checked');
    }
    const stats = await file.stat();
    if (!stats.isFile())
      return { status: 'fail', observed: stats.isDirectory() ? 'a directory' : 'not a regular file' };
    const size = count(stats.size, 'byte');
    if (stats.size < min_bytes) return { status: 'fail', observed: size };
    if (contains !== undefined && !(await hasText(file, contains, context.signal))) {
      return { status: 'fail', observed: `${size}, without that text` };
    }
    return { status: 'pass', observed: size };
  } finally {
    await file.close();
  }
}

/** In constant memory, whatever the file's size. */
async function hasText(file: FileHandle, text: string, signal: AbortSignal): Promise<boolean> {
  let window = '';
  for await (const chunk of file.createReadStream({ encoding: 'utf8', autoClose: false })) {
    signal.throwIfAborted();
    window = window.slice(-text.length) + chunk;
    if (window.includes(text)) return true;
  }
  return false;
}
