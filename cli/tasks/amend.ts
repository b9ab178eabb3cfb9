// `task amend`: for one task, for those with a state or a label, or from a worksheet.

import type { Command } from 'commander';
import type {
  ActionInput,
  AmendOutcome,
  AmendPreview,
  CallOptions,
  Countersign,
  ErrorCode,
  State,
} from '../../client/index.ts';
import { splitIntoRequests } from '../../core/limits.ts';
import { oneLine } from '../../core/shortening.ts';
import { count, listSome } from '../../core/text.ts';
import { callOptions, connect, fileOptions } from '../connection/connect.ts';
import { abort, EXIT } from '../exit.ts';
import { readText } from '../input.ts';
import { paint, print, printable } from '../output.ts';
import type { EditedGroup } from '../task-files/worksheet-file.ts';
import { checkLines, headline, withWarnings } from './task-text.ts';

const TASKS_IN_A_REQUEST = 100;

const NOTHING_CHANGED = 'Dry run: nothing was changed.';

interface AmendOptions {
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
  dropTest?: string[];
  rebaseline?: boolean;
  dependsOn?: string[];
  labels?: string[];
  priority?: number;
  due?: string;
}

interface WorksheetOutcome extends AmendOutcome {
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
    const { parseWorksheet } = await import('../task-files/worksheet-file.ts');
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
  const files = (): Promise<typeof import('../task-files/task-file.ts')> => import('../task-files/task-file.ts');
  return {
    reason,
    criteria:
      criteria === undefined ? undefined : await (await files()).readCriteriaFile(criteria, fileOptions(command)),
    add_criteria: add === undefined ? undefined : await (await files()).readAddedCriteria(add, fileOptions(command)),
    workspace,
    runner: runner === '' ? null : runner,
    setup: setup === '' ? null : setup,
    hidden_files: hiddenFiles === '' ? null : hiddenFiles,
    drop_tests: options.dropTest,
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

/** One task's dry run, with every check. */
function previewText(preview: AmendPreview): string {
  return [previewLine(preview), ...checkLines(preview.checks), ...warningLines([preview]), NOTHING_CHANGED].join('\n');
}

function amendOutcomeText(outcome: AmendOutcome & { skipped?: string[] }): string {
  const { items, previews, refused, skipped = [] } = outcome;
  return [
    ...items.map(({ id, state }) => `${id}  ${state}`),
    ...(previews ?? []).flatMap((preview) => [
      previewLine(preview),
      ...checkLines(preview.checks.filter(({ status }) => status !== 'pass')),
    ]),
    ...warningLines(previews ?? items),
    ...refused.map(
      ({ id, detail }) => `refused: ${printable(detail.split(/[\s":]+/).includes(id) ? detail : `${id}: ${detail}`)}`,
    ),
    ...(skipped.length > 0
      ? [`Skipped ${count(skipped.length, 'task')} whose group has no criteria: ${listSome(skipped, 10)}.`]
      : []),
    amendSummary(outcome),
  ].join('\n');
}

export function amendSummary({
  items,
  previews,
  refused,
  skipped = [],
}: AmendOutcome & { skipped?: string[] }): string {
  const total = (previews ?? items).length + refused.length;
  if (total === 0) return skipped.length > 0 ? 'No group has criteria, so nothing was changed.' : 'No task matches.';
  if (!previews) return `Changed ${items.length} of ${total}.`;
  const outcomes = previews.map(whatFollows);
  const shares = [...new Set(outcomes)].map((text) => `${outcomes.filter((other) => other === text).length} ${text}`);
  if (refused.length > 0) shares.push(`${refused.length} would be refused`);
  return `${NOTHING_CHANGED} Of ${count(total, 'task')}, ${shares.join('; ')}.`;
}

function previewLine(preview: AmendPreview): string {
  const { id, verdict, title } = preview;
  return [paint('bold', id), verdict, whatFollows(preview), oneLine(title, 60)].filter(Boolean).join('  ');
}

function whatFollows({ next_state, verdict, checks }: AmendPreview): string {
  if (checks.length === 0) return 'would be checked later';
  if (next_state === 'verified') return 'would be verified';
  if (next_state === 'rejected') return 'would be rejected for good';
  if (next_state === 'correcting') return 'would go back to the agent';
  if (verdict !== null) return 'would go to an operator';
  return checks.some(({ status }) => status === 'error')
    ? 'would have a check that cannot run'
    : 'would wait for the judge, an operator or more time';
}

/** Many tasks get the same criteria, so each warning is shown once. */
function warningLines(tasks: { id: string; warnings?: string[] | undefined }[]): string[] {
  const warnings = new Set(tasks.flatMap((task) => task.warnings ?? []));
  return [...warnings].map((warning) => {
    const ids = tasks.filter((task) => task.warnings?.includes(warning)).map(({ id }) => id);
    return `${paint('yellow', 'warning')} (${listSome(ids)}): ${printable(warning)}`;
  });
}
