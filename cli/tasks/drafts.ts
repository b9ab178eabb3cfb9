// The commands `task probe` and `task draft`.
import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { Draft, ProbeResult, TaskInput } from '../../client/index.ts';
import { toSentProject } from '../../core/contract/drafts.ts';
import { probeReport } from '../../core/task/trials.ts';
import { connect, fileOptions } from '../connection/connect.ts';
import { abort, EXIT } from '../exit.ts';
import { print, printable } from '../output.ts';
import { findProjectFile } from '../task-files/project-file.ts';
import { readTaskFile } from '../task-files/task-file.ts';
import { workspaceOf } from '../workspace.ts';
import { headline, withWarnings } from './task-text.ts';
import { writeWorksheet } from './worksheet.ts';

interface DraftOptions {
  task?: string;
  runner?: string;
  create?: boolean;
  runCommands?: boolean;
  prompt?: boolean;
  missing?: boolean;
  agent?: string;
  out?: string;
}

const hasGap = ({ cheats }: Pick<ProbeResult, 'cheats'>): boolean => cheats.some(({ passes }) => passes);

export async function probe(target: string, command: Command): Promise<void> {
  const client = connect(command);
  const here = workspaceOf(command);
  const isFile = target === '-' || existsSync(target) || /\/|\.(ya?ml|json)$/i.test(target);
  const { tasks, isList } = isFile ? await readTaskFile(target, fileOptions(command)) : { tasks: [], isList: false };

  const items: (ProbeResult & { task?: string })[] = [];
  if (!isFile) items.push(await client.probe({ task_id: target, workspace: here }));
  for (const task of tasks) {
    const result = await client.probe({ ...task, workspace: task.workspace ?? here });
    items.push(isList ? { task: task.id ?? task.title, ...result } : result);
  }
  print(command, isList ? { items } : items[0], () =>
    items.map((item) => (item.task ? `${printable(item.task)}: ` : '') + probeReport(item, printable)).join('\n\n'),
  );
  if (items.some(hasGap)) process.exitCode = EXIT.notVerified;
}

export async function draft(text: string, options: DraftOptions, command: Command): Promise<void> {
  const { task: task_id, runner, runCommands: run_commands } = options;
  if ([text.trim(), task_id, options.missing].filter(Boolean).length !== 1)
    abort('invalid', 'Give one of: the task in words, --task ID, or --missing.');
  if (options.missing) return writeWorksheet(command, options);
  if (options.agent ?? options.out) abort('invalid', '--agent and --out go only with --missing.');
  if (options.create && task_id)
    abort('invalid', 'That task exists. Give the draft to: countersign task amend ID --criteria FILE');
  const client = connect(command);
  const project = await findProjectFile();
  const request = {
    ...(task_id ? { task_id } : { text }),
    workspace: workspaceOf(command),
    runner,
    run_commands,
    project: project && toSentProject(project),
  };
  if (options.prompt)
    return print(command, await client.draftPrompt(request), ({ prompt }) => prompt.replace(/\S+/g, printable));

  const found = await client.draft(request);
  const obstacle = obstacleOf(found, options);
  const created = options.create && !obstacle ? await client.create({ ...found.task, runner } as TaskInput) : undefined;
  // The file alone goes to standard output, so that it can be redirected.
  if (found.file || command.optsWithGlobals().json)
    print(command, { ...found, created }, ({ file }) => file?.trimEnd() ?? '');
  if (found.file) console.error(probeReport(found, printable));
  for (const run of found.unrun_commands) console.error(`  not run: ${printable(run)}`);
  if (created) console.error(withWarnings(headline(created), created));
  if (!obstacle) return;
  console.error(obstacle);
  process.exitCode = EXIT.notVerified;
}

function obstacleOf(found: Draft, { create }: DraftOptions): string | undefined {
  if (found.cannot_tell !== null) return `${printable(found.model)} cannot tell: ${printable(found.cannot_tell)}`;
  const suffix = create ? ' Nothing was created.' : '';
  if (hasGap(found)) return `The model reached its limit while a cheat still passes.${suffix}`;
  if (create && found.unrun_commands.length > 0)
    return `Read the model's commands, then give the file to "task create".${suffix}`;
  return undefined;
}
