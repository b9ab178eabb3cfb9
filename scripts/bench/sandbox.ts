// What the sandbox adds to a command, in a small project and in a large one with a large cache.

import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { openShell } from '../../criteria/command/shell.ts';
import { isFinding } from '../../criteria/define.ts';
import { maskFor } from '../../operations/checks/evidence.ts';
import { readCheckSettings } from '../../workers/settings.ts';
import type { Cluster } from '../cluster.ts';
import { median, millisecondsOf, type Row, sampleInterleaved } from './measure.ts';

const SIZES = { '10 files': 1, '50,000 files and as many in its cache': 5000 };

export async function sandbox(cluster: Cluster): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [size, folders] of Object.entries(SIZES)) {
    const workspace = await mkdtemp(join(cluster.folder, 'project-'));
    await execa('git', ['init'], { cwd: workspace });
    const [confined, bare] = [commandIn(workspace, true, cluster), commandIn(workspace, false, cluster)];
    const fill = `for (let n = 0; n < ${folders * 10}; n++) { const folder = "p" + n % Math.min(100, ${folders}) + "/" + n % ${folders}; fs.mkdirSync(folder, { recursive: true }); fs.writeFileSync(folder + "/" + n, "x") }`;
    await confined(`node -e '${fill}' && cd ~/.npm && node -e '${fill}'`, true);
    const { inside, outside } = await sampleInterleaved(
      { rounds: 30, warmUp: 3 },
      { inside: () => millisecondsOf(() => confined('true')), outside: () => millisecondsOf(() => bare('true')) },
    );
    await confined('rm -r ~/.npm/*', true);
    const value = median(inside) - median(outside);
    rows.push({ measure: `what the sandbox adds to a command, ${size}`, value, unit: 'ms', target: { atMost: 300 } });
  }
  return rows;
}

function commandIn(
  workspace: string,
  sandbox: boolean,
  { interrupted }: Cluster,
): (run: string, writesCache?: boolean) => Promise<void> {
  const { permissions } = readCheckSettings(process.env, { workspace, allowCommands: true, sandbox });
  const context = {
    ...permissions,
    mask: maskFor(permissions),
    workspace: async () => workspace,
    cancelled: interrupted,
    isLastTry: true,
  };
  return async (run, writes = false) => {
    const shell = await openShell({ run }, { ...context, timeoutMs: 600_000, cache: { name: 'folders', writes } });
    const ending = isFinding(shell) ? shell : await shell.run();
    if (isFinding(ending) || ending.exitCode !== 0) throw new Error(`${run} did not run: ${JSON.stringify(ending)}`);
  };
}
