import { type Command, Option } from 'commander';
import { ApiError, type Audit, type Health } from '../../client/index.ts';
import { auditText, healthText, scoreText, sweepText } from '../audit/audit-text.ts';
import { callOptions, connect, devFolder } from '../connection/connect.ts';
import { findDevFile } from '../data-folder.ts';
import { abort, EXIT } from '../exit.ts';
import { encodingOption, numberArgument } from '../input.ts';
import { print, printable, shortTime, table } from '../output.ts';
import { idempotencyKeyOption, labelOption } from './options.ts';

export function addSurveillanceCommands(program: Command): void {
  withSourceOptions(program.command('audit'))
    .description('score how well work is checked, and name what is not')
    .option(
      '--from <source>',
      'audit your own table instead, read-only and with no server: a Postgres URL or an export',
    )
    .option('--since <when>', 'score a period, beside the one before: 7d, monday, "2030-01-31 14:00"')
    .addOption(labelOption('score only the tasks and routines with this label').conflicts('from'))
    .option('--markdown', 'print a report in Markdown')
    .option('--fail-under <score>', 'exit 1 if the overall score is lower', numberArgument)
    .action(async ({ from, failUnder, ...options }, command) => {
      // The API ignores an empty parameter, so an unset shell variable would get the audit of all tasks.
      if (options.since === '') abort('invalid', '--since is empty. Give a duration such as 7d, or a date.');
      const tableAudit =
        from === undefined ? undefined : await (await import('../audit/own-table.ts')).auditTable(from, options);
      const audit: Audit = tableAudit ?? (await auditLedger(command));
      const unreadable = (tableAudit?.unreadable ?? []).map(({ place, cause }) =>
        printable(`Left out, ${place}: ${cause}`),
      );
      const remarks = [...(tableAudit?.notices ?? []), ...unreadable].join('\n');
      print(command, audit, () => (audit.markdown ?? `${auditText(audit)}\n\n${remarks}`).trimEnd());
      if (failUnder !== undefined && unreadable.length > 0) {
        console.error(`The score cannot be trusted, since ${unreadable.length} of the rows could not be read.`);
        process.exitCode = EXIT.notVerified;
      } else if (failUnder !== undefined && (audit.score ?? 0) < failUnder) {
        console.error(`The score, ${scoreText(audit.score)}, is under ${failUnder}.`);
        process.exitCode = EXIT.notVerified;
      }
    });

  withSourceOptions(program.command('import'))
    .description('take over an existing task table; exit 1 if a row was refused')
    .argument('[source]', 'a Postgres URL, or a CSV, JSON or JSON Lines file')
    .option('--from <source>', 'the same, as for audit')
    .option(
      '--workspace <folder>',
      "the worker's root, for absolute paths in criteria (default: COUNTERSIGN_WORKSPACE, that of dev, or the current folder)",
    )
    .option('--dry-run', 'say what would happen, and change nothing')
    .action(async (given, { from, ...options }, command) => {
      const source = given ?? from ?? abort('invalid', 'Say what to import: a Postgres URL or a file.');
      const { importTable, importText } = await import('../audit/own-table.ts');
      const report = await importTable(connect(command), source, { ...options, workspace: workerRoot(command) });
      print(command, report, importText);
      if (report.refused.length > 0) process.exitCode = EXIT.notVerified;
    });

  const surveillance = program.command('surveillance').description('run and read sweeps');
  surveillance
    .command('run')
    .description('run a sweep now; exit 1 if it is not verified')
    .addOption(idempotencyKeyOption())
    .action(async (_, command) => {
      const report = await connect(command).sweep(callOptions(command));
      print(command, report, sweepText);
      if (!report.verified) process.exitCode = EXIT.notVerified;
    });
  surveillance
    .command('list', { isDefault: true })
    .description('list the latest sweeps')
    .action(async (_, command) => {
      print(command, await connect(command).sweeps(), ({ items }) => {
        const rows = items.map(({ id, finished_at, verified, examined, escalated, restarted }) =>
          [id, shortTime(finished_at), verified ? 'yes' : 'NO', examined, escalated.count, restarted.count].map(String),
        );
        return rows.length > 0
          ? table(['SWEEP', 'FINISHED', 'VERIFIED', 'EXAMINED', 'ESCALATED', 'RESTARTED'], rows)
          : 'No sweep has run yet.';
      });
    });

  program
    .command('doctor')
    .description('check the installation and say how to fix it; exit 1 if something is wrong')
    .action(async (_, command) => {
      const hooks = (await import('../hooks/faults.ts')).checkHooks(devFolder(command));
      const { ok, checks } = await runDoctor(command).catch((error): Health => {
        // Whoever runs an agent may have only its token, and still needs to know about the hooks.
        if (error.code !== 'forbidden' || hooks.length === 0) throw error;
        const mend = "Run doctor with an operator's token to check the server too.";
        return { ok: false, checks: [{ name: 'server', ok: false, cause: error.message, mend }] };
      });
      const health = { ok: ok && hooks.every((check) => check.ok), checks: [...checks, ...hooks] };
      print(command, health, healthText);
      if (!health.ok) process.exitCode ??= EXIT.notVerified;
    });
}

function auditLedger(command: Command): Promise<Audit> {
  const { since, timeZone, dateOrder, markdown, label } = command.opts();
  return connect(command).audit({
    markdown,
    label,
    ...(since && { since, time_zone: timeZone, date_order: dateOrder }),
  });
}

/** Asks the server for the health checks. If it is down, runs from here those that the environment allows. */
async function runDoctor(command: Command): Promise<Health> {
  try {
    return await connect(command).doctor();
  } catch (error) {
    if ((error as ApiError).code !== 'unavailable') throw error;
    const answered = error instanceof ApiError && error.status !== undefined;
    const mend = answered
      ? 'Fix that in Postgres, or correct DATABASE_URL.'
      : 'Start "countersign dev" or "countersign serve".';
    const server = { name: 'server', ok: false, cause: (error as Error).message, mend };
    if (!process.env.DATABASE_URL) {
      if (!answered) process.exitCode = EXIT.unreachable;
      return { ok: false, checks: [server] };
    }
    const direct = await (await import('../services.ts')).diagnoseFromHere();
    // If no server is configured at all, do not report it as down.
    return error instanceof ApiError ? { ok: false, checks: [server, ...direct.checks] } : direct;
  }
}

function workerRoot(command: Command): string | undefined {
  return (
    command.opts().workspace ?? (process.env.COUNTERSIGN_WORKSPACE || findDevFile(devFolder(command))?.dev.workspace)
  );
}

function withSourceOptions(command: Command): Command {
  return command
    .option('--table <name>', 'the table to read in Postgres', 'agent_tasks')
    .option(
      '--map <yours=ours>',
      'rename a column, a status, a criterion key or a type; repeatable',
      (pair, pairs: string[]) => [...pairs, pair],
      [],
    )
    .addOption(encodingOption())
    .option('--time-zone <zone>', 'of cron strings, and of dates that name none', 'UTC')
    .addOption(new Option('--date-order <order>', 'how to read 01/02/2030').choices(['dmy', 'mdy']));
}
