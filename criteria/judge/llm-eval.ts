import { type CriterionOf, evidenceQueries, type Finding } from '../../core/task/criteria.ts';
import { listSome, storable } from '../../core/text.ts';
import { isFinding } from '../define.ts';
import { ask } from '../sql/query.ts';
import { subquery } from '../sql/sources.ts';
import type { Evidence } from './case.ts';

const MAX_ROWS = 100;
/** Shared between the rows of one query. */
const MAX_CHARACTERS = 100_000;

export async function queryEvidence(
  criterion: CriterionOf<'llm_eval'>,
  context: Parameters<typeof ask>[2],
): Promise<Evidence[] | Finding> {
  const exhibits: Evidence[] = [];
  for (const { query, source } of evidenceQueries(criterion)) {
    // One row and one character more than may be shown, which tells a cut from an exact fit.
    const room = `${MAX_CHARACTERS + 1} + length(line) - sum(length(line)) over (rows unbounded preceding)`;
    const sql = `select left(line, greatest(${room}, 0)::integer)
      from (select to_json(given.*)::text as line from ${subquery(query)} limit ${MAX_ROWS + 1}) lines`;
    const answer = await ask(criterion, { sql, source, rows: MAX_ROWS + 1 }, context);
    if (isFinding(answer)) return { ...answer, observed: `an evidence query: ${answer.observed}` };
    const text = answer.rows.slice(0, MAX_ROWS).join('\n');
    exhibits.push({
      label: `the rows of ${JSON.stringify(query)}`,
      text: storable(text.slice(0, MAX_CHARACTERS)),
      cut: answer.rows.length > MAX_ROWS || text.length > MAX_CHARACTERS,
    });
  }
  return exhibits;
}

/** What was cut and what to do about it. Undefined if the judge is shown everything. */
export function describeCut(evidence: Evidence[]): string | undefined {
  const labels = evidence.filter(({ cut }) => cut).map(({ label }) => label);
  if (labels.length === 0) return undefined;
  return (
    `the judge saw only the start of ${listSome(labels)}, so an operator decides. To get a verdict, name less ` +
    `evidence: files share 128 KiB, and a query has ${MAX_ROWS} rows and ${MAX_CHARACTERS} characters.`
  );
}

/** Decoding puts U+FFFD for bytes that are not UTF-8, and for a last character that was cut in two. */
export function describeNonText(files: Evidence[]): string | undefined {
  const labels = files
    .filter(({ text, cut }) => /[\0\uFFFD]/.test(cut ? text.slice(0, -1) : text))
    .map(({ label }) => label);
  if (labels.length === 0) return undefined;
  return `the judge reads only UTF-8 text, and cannot read ${listSome(labels)}, so an operator decides. To get a verdict, name a UTF-8 text version as the evidence.`;
}
