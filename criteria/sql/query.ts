import type { Criterion } from '../../core/contract/criteria.ts';
import { type Finding, timeoutMs } from '../../core/task/criteria.ts';
import type { CheckContext } from '../define.ts';
import { DEFAULT_SOURCE, type SourceQuery, type SourceRows } from './sources.ts';

type Question = Pick<SourceQuery, 'sql' | 'rows' | 'settings'> & { source: string | undefined };

/** The first `rows` rows of `sql`, or what their absence means. */
export async function ask(
  criterion: Criterion,
  { sql, rows, settings, source = DEFAULT_SOURCE }: Question,
  { sources, placeholders, cancelled }: Pick<CheckContext, 'sources' | 'placeholders' | 'cancelled'>,
): Promise<SourceRows | Finding> {
  const answer = await sources.query({
    source,
    sql,
    rows,
    settings,
    values: placeholders,
    timeoutMs: timeoutMs(criterion),
    cancelled,
  });
  if (!('problem' in answer)) return answer;
  if (answer.problem === 'unreachable') throw new Error(answer.message);
  // Making the table may have been the task.
  return { status: answer.problem === 'missing_object' ? 'fail' : 'error', observed: answer.message };
}
