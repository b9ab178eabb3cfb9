// What keeping a patch adds to a verdict. The task has no command, so the patch is all that differs.
import { randomBytes } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { createClient } from '../../client/index.ts';
import type { Cluster } from '../cluster.ts';
import { median, millisecondsOf, type Row, sampleInterleaved } from './measure.ts';

const FILES = 50;

export async function evidence(cluster: Cluster): Promise<Row[]> {
  const { token } = await cluster.operator.createToken({ name: 'patcher', role: 'agent' });
  const agent = createClient({ url: cluster.env.COUNTERSIGN_URL, token });

  async function timeVerdict(lines: number): Promise<number> {
    const cwd = await mkdtemp(join(cluster.folder, 'project-'));
    const git = (...args: string[]) =>
      execa('git', ['-c', 'user.name=agent', '-c', 'user.email=agent@example.com', ...args], { cwd });
    await git('init');
    await git('commit', '--allow-empty', '-m', 'Start');
    const criteria = [{ type: 'result_contains', pattern: 'done' } as const];
    const { id } = await cluster.operator.create({ title: 'Write it', workspace: basename(cwd), criteria });
    await agent.claim(id);
    for (let file = 0; file < FILES && lines > 0; file++) {
      const line = (): string => `export const value = compute('${randomBytes(12).toString('hex')}');\n`;
      await writeFile(join(cwd, `${file}.js`), Array.from({ length: lines / FILES }, line).join(''));
    }
    const took = await millisecondsOf(() => agent.complete(id, { result: 'done' }));
    const { patch } = await agent.evidence(id);
    const kept = patch?.files.reduce((sum, { added, cut }) => sum + (cut ? 0 : (added ?? 0)), 0);
    if (kept !== lines) throw new Error(`${id} kept ${kept} of ${lines} lines, so its time would mean nothing`);
    return took;
  }

  const { none, large, huge } = await sampleInterleaved(
    { rounds: 10, warmUp: 2 },
    { none: () => timeVerdict(0), large: () => timeVerdict(5000), huge: () => timeVerdict(100_000) },
  );
  return Object.entries({ '5,000': large, '100,000': huge }).map(([lines, samples]) => ({
    measure: `a verdict that keeps a patch of ${lines} lines`,
    value: median(samples),
    unit: 'ms',
    beside: ['no change', median(none)],
  }));
}
