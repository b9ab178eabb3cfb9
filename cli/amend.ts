// `task amend`: for one task, for those with a state or a label, or from a worksheet.
import type { Command } from 'commander';
import type { ActionInput, AmendOutcome, CallOptions, Countersign, ErrorCode, State } from '../client/index.ts';
import { splitIntoRequests } from '../core/limits.ts';
import { amendOutcomeText, previewText } from './amend-text.ts';
import { withWarnings } from './commands/tasks.ts';
import { callOptions, connect, fileOptions } from './connection/connect.ts';
import { abort, EXIT } from './exit.ts';
import { readText } from './input.ts';
import { print } from './output.ts';
import { headline } from './task-text.ts';
import type { EditedGroup } from './worksheet-file.ts';

const TASKS_IN_A_REQUEST = 100;

export interface AmendOptions {
  reason: string;
  dryRun?: boolean;
  worksheet?: string;
  state?: State;
  agent?: string;
  label?: string;
  criteria?: string;
  add?: string;
  encoding?: string;
  workspace?: string;
  runner?: string;
  setup?: string;
  hiddenFiles?: string;
  rebaseline?: boolean;
  dependsOn?: string[];
  labels?: string[];
  priority?: number;
  due?: string;
}

export interface WorksheetOutcome extends AmendOutcome {
  /** The tasks whose group has no criteria. */
  skipped: string[];
}

export async function amend(id: string | undefined, options: AmendOptions, command: Command): Promise<void> {
  const { reason, dryRun: dry_run, worksheet, state, agent, label } = options;
  const selection = state ?? label;
  const ways = [id, selection, worksheet].filter((way) => way !== undefined);
  if (ways.length !== 1 || (agent !== undefined && selection === undefined)) {
    abort('invalid', 'Name one task, or choose many with --state, --label or --worksheet.');
  }
  if (worksheet !== undefined) {
    const { parseWorksheet } = await import('./worksheet-file.ts');
    const groups = await parseWorksheet(await readText(worksheet, options.encoding), worksheet, fileOptions(command));
    return report(
      command,
      await amendFromWorksheet(connect(command), groups, { reason, dry_run }, callOptions(command)),
    );
  }

  const decision = await decisionFrom(options, command);
  if (/\.(ya?ml|json)$/.test(id ?? '') && Object.values(decision).filter((term) => term !== undefined).length === 1) {
    abort('invalid', `Say what to change. If ${id} is a worksheet, give it as --worksheet ${id}.`);
  }
  const client = connect(command);
  if (id === undefined) {
    return report(
      command,
      await client.amendMany({ filter: { state, agent, label }, decision, dry_run }, callOptions(command)),
    );
  }
  if (!dry_run) {
    const amended = await client.amend(id, decision, callOptions(command));
    return print(command, amended, () => withWarnings(`${headline(amended)}\nAmended.`, amended));
  }
  const { previews = [], refused } = await client.amendMany({ filter: { ids: [id] }, decision, dry_run });
  for (const { code, detail } of refused) abort(code as ErrorCode, detail);
  for (const preview of previews) print(command, preview, previewText);
}

/** A task that has got criteria since the worksheet was written keeps them, so a worksheet is safe to repeat. */
export async function amendFromWorksheet(
  client: Countersign,
  groups: EditedGroup[],
  { reason, dry_run }: { reason: string; dry_run?: boolean | undefined },
  options?: CallOptions,
): Promise<WorksheetOutcome> {
  const outcome: WorksheetOutcome = { items: [], refused: [], skipped: [], ...(dry_run && { previews: [] }) };
  for (const { ids: all, criteria } of groups) {
    if (criteria.length === 0) outcome.skipped.push(...all);
    for (const ids of criteria.length === 0 ? [] : splitIntoRequests(all, TASKS_IN_A_REQUEST)) {
      const decision = { reason, criteria, only_missing: true };
      const part = await client.amendMany({ filter: { ids }, decision, dry_run }, options).catch((error: Error) => {
        const earlier = outcome.items.length > 0 ? ` ${outcome.items.length} tasks had been amended by then.` : '';
        throw Object.assign(error, { message: error.message + earlier });
      });
      outcome.items.push(...part.items);
      outcome.refused.push(...part.refused);
      outcome.previews?.push(...(part.previews ?? []));
    }
  }
  return outcome;
}

async function decisionFrom(options: AmendOptions, command: Command): Promise<ActionInput<'amend'>> {
  const { reason, criteria, add, workspace, runner, setup, hiddenFiles, rebaseline, dependsOn, labels, priority, due } =
    options;
  const files = (): Promise<typeof import('./task-file.ts')> => import('./task-file.ts');
  return {
    reason,
    criteria:
      criteria === undefined ? undefined : await (await files()).readCriteriaFile(criteria, fileOptions(command)),
    add_criteria: add === undefined ? undefined : await (await files()).readAddedCriteria(add, fileOptions(command)),
    workspace,
    runner: runner === '' ? null : runner,
    setup: setup === '' ? null : setup,
    hidden_files: hiddenFiles === '' ? null : hiddenFiles,
    rebaseline,
    depends_on: dependsOn,
    labels,
    priority,
    due: due === '' ? null : due,
  };
}

function report(command: Command, outcome: AmendOutcome): void {
  print(command, outcome, amendOutcomeText);
  if (outcome.refused.length > 0) process.exitCode = EXIT.notVerified;
}
