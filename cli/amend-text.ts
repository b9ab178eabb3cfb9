import type { AmendOutcome, AmendPreview } from '../client/index.ts';
import { count, listSome } from '../core/text.ts';
import { clip, paint, printable } from './output.ts';
import { checkLines } from './task-text.ts';

const NOTHING_CHANGED = 'Dry run: nothing was changed.';

/** One task's dry run, with every check. */
export function previewText(preview: AmendPreview): string {
  return [previewLine(preview), ...checkLines(preview.checks), ...warningLines([preview]), NOTHING_CHANGED].join('\n');
}

export function amendOutcomeText(outcome: AmendOutcome & { skipped?: string[] }): string {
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
  return [paint('bold', id), verdict, whatFollows(preview), clip(title, 60)].filter(Boolean).join('  ');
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
