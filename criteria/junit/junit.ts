import { rm } from 'node:fs/promises';
import { join, normalize } from 'node:path';
import { z } from 'zod';
import { relativePath } from '../../core/contract/fields.ts';
import { messageOf } from '../../core/errors.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { count, excerpt } from '../../core/text.ts';
import { withLock } from '../command/locks.ts';
import { openShell, SHELL_FIELDS, type Shell } from '../command/shell.ts';
import { scriptWarnings } from '../command/shell-script.ts';
import type { FieldsOf } from '../define.ts';
import { type Before, type CheckContext, type CheckResult, defineCriterion, isFinding } from '../define.ts';
import { findFiles, readStart, withFile } from '../files/files.ts';
import type { StoredBaseline } from './baseline.ts';
import { runnerEnvironment } from './environment.ts';
import { joinReports, type Report, readJunitReport } from './report.ts';
import { judgeRun, type Run } from './verdict.ts';

const MAX_REPORT_BYTES = 32 * 1024 * 1024;

const fields = {
  ...SHELL_FIELDS,
  report: relativePath,
  min_tests: z.int().min(1).optional(),
};
type Fields = FieldsOf<typeof fields>;

export const junit = defineCriterion({
  type: 'junit',
  fields,
  expects: ({ run, min_tests = 1 }) =>
    `"${excerpt(run, 200)}" to pass at least ${count(min_tests, 'test')}, with none failing, gone or newly skipped`,
  defaultTimeout: '10m',
  placeholders: { run: 'command', cwd: 'path', report: 'glob' },
  traits: ({ cwd = '.', report }) => ({
    needs_workspace: true,
    runs_command: true,
    baseline: ['cwd', 'report'],
    writes: [`${cwd}/${report}`],
  }),
  validate: (criterion) => scriptWarnings(criterion).map((warning) => ({ warning })),
  check,
});

async function check(
  criterion: Fields,
  context: CheckContext,
  before: Before<StoredBaseline>,
): Promise<CheckResult<StoredBaseline>> {
  const commandEnv = context.commandEnv && runnerEnvironment(context.commandEnv);
  const shell = await openShell(criterion, { ...context, commandEnv });
  if (isFinding(shell)) return shell;
  const { folder } = shell;
  const { cancelled } = context;
  // Two runs that write the same report would each delete or read the other's.
  const run = await withLock(folder, normalize(criterion.report), cancelled, () =>
    runTests(shell, criterion.report, cancelled),
  );
  return judgeRun(criterion, run, before, folder, cancelled);
}

async function runTests(shell: Shell, pattern: string, signal: AbortSignal): Promise<Run | Finding> {
  // Delete only files that parse as reports, so that a broad pattern cannot delete pom.xml.
  const others = new Map<string, number>();
  for (const path of await findFiles(shell.folder, [pattern], signal)) {
    const { report, modified } = await readReport(shell.folder, path);
    if (report && !isFinding(report)) await rm(join(shell.folder, path), { force: true });
    else others.set(path, modified);
  }

  const ending = await shell.run();
  if (isFinding(ending)) return ending;
  if (ending.exitCode === null) return { ending, report: null };

  const reports: Report[] = [];
  for (const path of await findFiles(shell.folder, [pattern], signal)) {
    const { report, modified } = await readReport(shell.folder, path);
    if (report === null || others.get(path) === modified) continue;
    if (isFinding(report)) return { ...report, observed: `${path}: ${report.observed}; ${ending.account}` };
    reports.push(report);
  }
  return { ending, report: reports.length > 0 ? joinReports(reports) : null };
}

async function readReport(
  folder: string,
  path: string,
): Promise<{ report: Report | null | Finding; modified: number }> {
  let modified = 0;
  const report = await withFile(folder, path, async (file, stats): Promise<Report | null | Finding> => {
    modified = stats.ctimeMs;
    if (stats.size > MAX_REPORT_BYTES) return { status: 'error', observed: 'larger than 32 MiB' };
    const xml = await readStart(file, MAX_REPORT_BYTES);
    try {
      return readJunitReport(xml, folder);
    } catch (error) {
      return { status: 'fail', observed: `not well-formed XML (${messageOf(error)})` };
    }
  });
  return { report, modified };
}
