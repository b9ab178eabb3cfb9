// Tells a command that hangs from one that a busy machine did not let run.
import { readdir, readFile } from 'node:fs/promises';

interface Thread {
  ranMs: number;
  /** How long it was ready to run, and had no processor. */
  waitedMs: number;
}

/**
 * Whether the process or a descendant spent most of `periodMs` waiting for a processor. A command that used the
 * processors itself, as with many threads that spin, was not starved. Only Linux keeps these times.
 */
export async function wasStarved(pid: number, periodMs: number): Promise<boolean> {
  const threads = await threadsBelow(`${pid}`);
  const ranMs = threads.reduce((sum, thread) => sum + thread.ranMs, 0);
  return ranMs < periodMs / 2 && threads.some(({ waitedMs }) => waitedMs > periodMs / 2);
}

async function threadsBelow(pid: string): Promise<Thread[]> {
  const ids = await readdir(`/proc/${pid}/task`).catch(() => []);
  const found = ids.map(async (id): Promise<Thread[]> => {
    const fieldsOf = async (name: string): Promise<string[]> =>
      (await readFile(`/proc/${pid}/task/${id}/${name}`, 'utf8').catch(() => '')).match(/\d+/g) ?? [];
    const [[ran = 0, waited = 0], children] = await Promise.all([fieldsOf('schedstat'), fieldsOf('children')]);
    const below = await Promise.all(children.map(threadsBelow));
    return [{ ranMs: Number(ran) / 1e6, waitedMs: Number(waited) / 1e6 }, ...below.flat()];
  });
  return (await Promise.all(found)).flat();
}
