import pMap from 'p-map';
import type { AmendOutcome, AmendPreview, BulkAmendment } from '../../core/contract/amendments.ts';
import { CountersignError, type ErrorCode } from '../../core/errors.ts';
import { selectTaskIds } from '../../store/task-lists.ts';
import { type Call, partOf } from '../commands/idempotency.ts';
import { previewAmendment } from './amend-preview.ts';
import { amendTask, REFUSALS_OF_ONE_TASK } from './decisions.ts';

const PREVIEWS_AT_ONCE = 8;

/** Whoever lists ids gets an answer for each. With a state or a label, these stop the request, as they do for other decisions. */
const REFUSALS_OF_ONE_ID: ErrorCode[] = [...REFUSALS_OF_ONE_TASK, 'not_found', 'invalid', 'too_large'];

/** Amends the tasks that are listed or, oldest first, those with a state or label. A dry run only says what would follow. */
export async function amendMany(call: Call, { filter, decision, dry_run }: BulkAmendment): Promise<AmendOutcome> {
  const { services } = call;
  // A malformed criterion is the request's fault, even if no task matches.
  for (const key of ['criteria', 'add_criteria'] as const)
    if (decision[key]) services.criteria.parse(decision[key], key);
  const ids = filter.ids ?? (await selectTaskIds(services.db, filter));
  const refusals = filter.ids ? REFUSALS_OF_ONE_ID : REFUSALS_OF_ONE_TASK;
  const outcome: AmendOutcome = { items: [], refused: [] };

  async function unlessRefused<Answer>(id: string, answer: Promise<Answer>): Promise<Answer[]> {
    try {
      return [await answer];
    } catch (error) {
      if (!(error instanceof CountersignError) || !refusals.includes(error.code)) throw error;
      outcome.refused.push({ id, code: error.code, detail: error.message });
      return [];
    }
  }

  if (!dry_run) {
    for (const id of ids) outcome.items.push(...(await unlessRefused(id, amendTask(partOf(call, id), id, decision))));
    return outcome;
  }
  const preview = (id: string): Promise<AmendPreview[]> => unlessRefused(id, previewAmendment(call, id, decision));
  const previews = (await pMap(ids, preview, { concurrency: PREVIEWS_AT_ONCE })).flat();
  const positions = new Map(ids.map((id, index) => [id, index]));
  outcome.refused.sort((a, b) => (positions.get(a.id) ?? 0) - (positions.get(b.id) ?? 0));
  return { ...outcome, previews };
}
