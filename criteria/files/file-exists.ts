import type { FileHandle } from 'node:fs/promises';
import { z } from 'zod';
import { relativePath, searchText } from '../../core/contract/fields.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count } from '../../core/text.ts';
import { timestamp } from '../../core/time.ts';
import type { FieldsOf } from '../define.ts';
import { type Before, type CheckContext, type CheckResult, defineCriterion, passIf } from '../define.ts';
import { watchFor } from '../text/streamed-text.ts';
import { digestOf, withFile } from './files.ts';

const COARSEST_TIME_MS = 2000;

/** Both times are by the clock of the machine that has the file. */
interface FileSnapshot {
  at: number;
  modified?: number;
  digest?: string;
}

const fields = {
  path: relativePath,
  min_bytes: z.int().min(0).optional(),
  contains: searchText.optional(),
  fresh: z.boolean().optional(),
};
type Fields = FieldsOf<typeof fields>;

export const fileExists = defineCriterion({
  type: 'file_exists',
  fields,
  expects({ path, min_bytes = 1, contains, fresh }) {
    const content = contains === undefined ? '' : ` that contains "${contains}"`;
    return `a file ${path} of at least ${count(min_bytes, 'byte')}${content}${fresh ? ', written since the first claim' : ''}`;
  },
  traits: ({ fresh }) => ({ needs_workspace: true, baseline: fresh ? ['path'] : undefined }),
  check,
});

async function check(
  criterion: Fields,
  context: CheckContext,
  before: Before<FileSnapshot>,
): Promise<CheckResult<FileSnapshot>> {
  const { path, min_bytes = 1, contains, fresh } = criterion;
  const now: FileSnapshot = { at: Date.now() };
  const finding = await withFile(await context.workspace(), path, async (file, stats): Promise<Finding> => {
    if (fresh) Object.assign(now, { modified: stats.mtimeMs, digest: await digestOf(file, context.signal) });
    const size = count(stats.size, 'byte');
    if (stats.size < min_bytes) return { status: 'fail', observed: size };
    if (contains !== undefined && !(await hasText(file, contains, context.signal))) {
      return { status: 'fail', observed: `${size}, without that text` };
    }
    if (!fresh) return { status: 'pass', observed: size };
    const { at, modified, digest } = before ?? now;
    // Some file systems and archives store times to the second, or to two seconds.
    const earliest = stats.mtimeMs % 1000 === 0 && now.digest !== digest ? at - COARSEST_TIME_MS : at;
    // The second condition catches an old file that has been moved into place.
    if ((stats.mtimeMs === modified && now.digest === digest) || stats.mtimeMs < earliest) {
      return passIf(
        false,
        `${size}, last written at ${timestamp(stats.mtimeMs)}, and not since the first claim; write it anew`,
      );
    }
    const sameContent = now.digest === digest ? ', with the same content as before' : '';
    return passIf(true, `${size}, written since the first claim${sameContent}`);
  });
  return { ...finding, snapshot: now };
}

async function hasText(file: FileHandle, text: string, signal: AbortSignal): Promise<boolean> {
  const containsText = watchFor(text);
  for await (const piece of file.createReadStream({ encoding: 'utf8', start: 0, autoClose: false })) {
    signal.throwIfAborted();
    if (containsText(piece)) return true;
  }
  return false;
}
