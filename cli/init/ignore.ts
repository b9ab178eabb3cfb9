import { appendFile, mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { execa } from 'execa';
import { git } from '../../criteria/workspace/git.ts';

/**
 * Has git ignore what the checks' commands write, or an agent that runs them would leave uncommitted work. The lines go
 * into info/exclude, which holds in every worktree and needs no commit. Returns those that were added.
 */
export async function ignoreOutput(folder: string, prefix: string, lines: string[]): Promise<string[]> {
  const missing: string[] = [];
  for (const line of new Set(lines)) {
    const example = line.replace(/^\//, '').replaceAll('*', 'x').replace(/\/$/, '/x');
    const { exitCode } = await execa('git', ['check-ignore', '--quiet', '--no-index', '--', example], {
      cwd: folder,
      reject: false,
    });
    if (exitCode === 1) missing.push(line.startsWith('/') ? `/${prefix}${line.slice(1)}` : line);
  }
  if (missing.length === 0) return missing;
  const file = resolve(folder, await git(folder, ['rev-parse', '--git-path', 'info/exclude']));
  await mkdir(dirname(file), { recursive: true });
  await appendFile(file, ['', '# Written by the commands in countersign.yaml', ...missing, ''].join('\n'));
  return missing;
}
