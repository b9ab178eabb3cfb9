// Tasks that share a folder also share the files their commands write. These locks keep one from failing another.
import { createHash, randomUUID } from 'node:crypto';
import { access, appendFile, constants, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { check, lock } from 'proper-lockfile';

const POLL_MS = 50;
/** A command such as `git clean` may delete its own lock. Let it keep running. */
const LOCKING = { realpath: false, onCompromised: (): void => {} };

/** Queues this process's waiters in order, so that only the first one polls. */
const queues = new Map<string, Mutex>();

/**
 * Runs `work` while no other worker that sees `folder` holds the same `key`. The lock is an empty folder, which git and
 * `files_unchanged` do not see. A dead worker's lock is taken over after ten seconds. If `folder` is read-only, the
 * lock covers only this process.
 */
export async function withLock<Result>(
  folder: string,
  key: string,
  cancelled: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  const path = join(folder, `.countersign-${nameFor(key)}`);
  const queue = queues.get(path) ?? new Mutex();
  queues.set(path, queue);
  try {
    return await queue.runExclusive(async () =>
      (await isWritable(folder)) ? withFileLock(path, cancelled, work) : work(),
    );
  } finally {
    if (!queue.isLocked()) queues.delete(path);
  }
}

async function withFileLock<Result>(
  path: string,
  cancelled: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  for (; ; await sleep(POLL_MS, undefined, { signal: cancelled })) {
    const release = await lock(path, LOCKING).catch((error) =>
      error.code === 'ELOCKED' ? null : Promise.reject(error),
    );
    if (release) return work().finally(() => release().catch(() => {}));
  }
}

/**
 * Runs `work` at once. If it has `failed` while another run with the same `key` was under way on this machine, it is
 * run once more, alone. Each run holds a locked file in the temporary folder, to which later runs add a mark.
 */
export async function rerunAloneIfDisturbed<Result>(
  key: string,
  cancelled: AbortSignal,
  work: () => Promise<Result>,
  failed: (result: Result) => boolean,
): Promise<Result> {
  const folder = join(tmpdir(), `countersign-runs-${process.getuid?.()}`);
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch(() => {});
  // A container may have no writable temporary folder. Run the command anyway.
  if (!(await isWritable(folder))) return work();
  const own = join(folder, `${nameFor(key)}-${randomUUID()}`);
  const first = await withFileLock(own, cancelled, async () => {
    await withLock(folder, key, cancelled, async () => {
      const others = await runsUnderWay(folder, key);
      // Without O_CREAT, since the other run may have just ended.
      for (const other of others) await appendFile(other, '+', { flag: constants.O_WRONLY }).catch(() => {});
      await writeFile(own, others.length > 0 ? '+' : '');
    });
    const result = await work();
    return { result, wasDisturbed: (await readFile(own, 'utf8').catch(() => '+')) !== '' };
  }).finally(() => rm(own, { force: true }));
  if (!first.wasDisturbed || !failed(first.result)) return first.result;

  return withLock(folder, key, cancelled, async () => {
    while ((await runsUnderWay(folder, key)).length > 0) await sleep(POLL_MS, undefined, { signal: cancelled });
    return work();
  });
}

async function runsUnderWay(folder: string, key: string): Promise<string[]> {
  const names = (await readdir(folder)).filter((name) => name.startsWith(nameFor(key)) && !name.endsWith('.lock'));
  const files = names.map((name) => join(folder, name));
  const locked = await Promise.all(files.map((file) => check(file, LOCKING)));
  return files.filter((_, index) => locked[index]);
}

function isWritable(folder: string): Promise<boolean> {
  return access(folder, constants.W_OK).then(
    () => true,
    () => false,
  );
}

function nameFor(key: string): string {
  return createHash('sha256').update(key).digest('hex').slice(0, 16);
}
