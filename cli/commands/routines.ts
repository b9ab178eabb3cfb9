import type { Command } from 'commander';
import type { Routine, SavedRoutine } from '../../client/index.ts';
import { oneLine } from '../../core/shortening.ts';
import { callOptions, connect, fileOptions } from '../connection/connect.ts';
import { abort } from '../exit.ts';
import { encodingOption } from '../input.ts';
import { fields, print, table } from '../output.ts';
import { criterionLine, headline, withWarnings } from '../tasks/task-text.ts';
import { idempotencyKeyOption, labelOption } from './options.ts';

export function addRoutineCommands(program: Command): void {
  const routine = program.command('routine').description('recurring tasks');
  const withTiming = (command: Command): Command =>
    command
      .option('--cron <string>', 'as in crontab')
      .option('--every <duration>', 'such as 15m')
      .option('--time-zone <zone>', 'for --cron (default: UTC)');
  const timingOf = ({ cron, every, timeZone }: Record<string, string>): object =>
    Object.fromEntries(Object.entries({ cron, every, time_zone: timeZone }).filter(([, value]) => value !== undefined));

  withTiming(routine.command('create'))
    .addOption(encodingOption())
    .description('create the routines in a YAML or JSON file')
    .argument('<file>', 'tasks, each with cron or every; - for standard input')
    .action(async (file, options, command) => {
      const { routines, isList } = await (await import('../task-files/task-file.ts')).readRoutineFile(
        file,
        timingOf(options),
        fileOptions(command),
      );
      const client = connect(command);
      const items: SavedRoutine[] = [];
      for (const spec of routines) items.push(await client.createRoutine(spec));
      print(command, isList ? { items } : items[0], () => items.map(line).join('\n'));
    });

  withTiming(routine.command('update <id> [file]'))
    .addOption(encodingOption())
    .description('change the fields that the file or the options give, for later occurrences')
    .action(async (id, file, options, command) => {
      const given = file
        ? await (await import('../task-files/task-file.ts')).readRoutineChanges(file, id, fileOptions(command))
        : {};
      const changes = { ...given, ...timingOf(options) };
      if (Object.keys(changes).length === 0)
        abort('invalid', 'Say what to change, with a file, --cron, --every or --time-zone.');
      print(command, await connect(command).updateRoutine(id, changes), line);
    });

  routine
    .command('list')
    .description('list routines')
    .addOption(labelOption('only those with this label'))
    .action(async (filter, command) => {
      print(command, await connect(command).routines(filter), ({ items }) => {
        const rows = items.map((item) => [
          item.id,
          timing(item),
          current(item),
          `${item.missed}`,
          oneLine(item.title, 60),
        ]);
        if (rows.length === 0) return 'No routines.';
        const warnings = items.flatMap(({ id, warnings = [] }) => warnings.map((warning) => `${id}: ${warning}`));
        return withWarnings(table(['ID', 'WHEN', 'CURRENT', 'MISSED', 'TITLE'], rows), { warnings });
      });
    });

  routine
    .command('show <id>')
    .description('show a routine')
    .action(async (id, _, command) => {
      print(command, await connect(command).routine(id), (item) =>
        [
          line(item),
          ...fields({
            agent: item.agent,
            labels: item.labels.join(', '),
            priority: item.priority !== 0 && `${item.priority}`,
            due: item.due,
            'depends on': item.depends_on.join(', '),
            current: current(item),
            missed: `${item.missed} in a row`,
          }),
          '',
          ...item.criteria.map(criterionLine),
        ].join('\n'),
      );
    });

  const switches = { pause: 'stop routines from firing', resume: 'let routines fire again' };
  for (const action of ['pause', 'resume'] as const) {
    routine
      .command(`${action} [ids...]`)
      .description(switches[action])
      .addOption(labelOption('in place of ids: every routine with this label'))
      .option('--all', 'in place of ids: every routine')
      .action(async (ids: string[], { label, all }, command) => {
        if ([ids.length > 0, label, all].filter(Boolean).length !== 1)
          abort('invalid', 'Name the routines, or choose them with either --label or --all.');
        const client = connect(command);
        if (ids[0] && ids.length === 1) return print(command, await client[`${action}Routine`](ids[0]), line);
        const changed = await client[`${action}Routines`](ids.length > 0 ? { ids } : { label, all });
        print(command, changed, ({ items }) => items.map(line).join('\n') || 'No routine matches.');
      });
  }

  routine
    .command('trigger <id>')
    .description('fire it now, even while it is paused')
    .addOption(idempotencyKeyOption())
    .action(async (id, _, command) =>
      print(command, await connect(command).triggerRoutine(id, callOptions(command)), headline),
    );

  routine
    .command('delete <id>')
    .description('delete it, and keep its occurrences')
    .action(async (id, _, command) => print(command, await connect(command).deleteRoutine(id), () => `Deleted ${id}.`));
}

function line(routine: Routine): string {
  const { id, title, warnings = [] } = routine;
  return withWarnings(`${id}  ${timing(routine)}  ${oneLine(title, 200)}`, { warnings });
}

function timing({ cron, every, time_zone, paused }: Routine): string {
  return oneLine(`${cron === null ? `every ${every}` : `${cron} ${time_zone}`}${paused ? ' (paused)' : ''}`, 300);
}

function current({ current_task_id, current_state }: Routine): string {
  return current_task_id === null ? 'none yet' : `${current_task_id} ${current_state}`;
}
