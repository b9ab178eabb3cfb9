import { z } from 'zod';
import { strictObject } from '../../core/contract/parse.ts';
import { filledText, relativePath } from '../../core/contract/values.ts';
import { HEURISTIC } from '../../core/names.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { listSome, storable } from '../../core/text.ts';
import type { CheckContext, FieldsOf, Problem, ValidationContext } from '../define.ts';
import { defineCriterion, isFinding, WAITS_FOR_OPERATOR } from '../define.ts';
import { problemsOfPlan, sourceName } from '../sql/query.ts';
import { subquery } from '../sql/sources.ts';
import type { Evidence } from './judge.ts';

export const JUDGE_TIMEOUT = '2m';
/** The limit on evidence files, and separately on evidence queries. */
const MAX_EVIDENCE = 10;
const MAX_ROWS = 100;
/** Shared between the rows of one query. */
const MAX_CHARACTERS = 100_000;

const evidenceList = <Item extends z.ZodType>(item: Item): z.ZodOptional<z.ZodArray<Item>> =>
  z.array(item).max(MAX_EVIDENCE, `at most ${MAX_EVIDENCE}`).optional();

const fields = {
  prompt: filledText,
  evidence: strictObject({
    files: evidenceList(relativePath),
    queries: evidenceList(z.union([filledText, strictObject({ query: filledText, source: sourceName })])),
  }).optional(),
};
type Fields = FieldsOf<typeof fields>;

export const llmEval = defineCriterion({
  type: 'llm_eval',
  fields,
  expects: ({ prompt }) => prompt,
  defaultTimeout: JUDGE_TIMEOUT,
  placeholders: { 'evidence.files': 'path', 'evidence.queries': 'sql', 'evidence.queries.query': 'sql' },
  traits({ evidence }) {
    const files = evidence?.files ?? [];
    return { waits_for_person: true, judge: { files }, needs_workspace: files.length > 0 };
  },
  validate,
  // The judge is asked later, in an activity of its own, and only if every other check passes.
  check: () => WAITS_FOR_OPERATOR,
  async askJudge(criterion, context) {
    const evidence = await queryEvidence(criterion, context);
    return Array.isArray(evidence) ? { rubric: criterion.prompt, evidence } : evidence;
  },
});

async function validate(criterion: Fields, { judge, planQuery }: ValidationContext): Promise<Problem[]> {
  const problems: Problem[] = [];
  if (!judge) problems.push({ warning: 'no judge is configured, so this will wait for an operator' });
  if (judge === HEURISTIC) problems.push({ warning: 'the judge is the heuristic, which only counts characters' });
  for (const { query, source } of evidenceQueries(criterion)) {
    const plan = await planQuery({ sql: `select from ${subquery(query)}`, source });
    problems.push(...problemsOfPlan(plan, { prefix: 'evidence.' }));
  }
  return problems;
}

function evidenceQueries({ evidence }: Fields): { query: string; source?: string | undefined }[] {
  return (evidence?.queries ?? []).map((query) => (typeof query === 'string' ? { query } : query));
}

async function queryEvidence(criterion: Fields, context: Pick<CheckContext, 'query'>): Promise<Evidence[] | Finding> {
  const evidence: Evidence[] = [];
  for (const { query, source } of evidenceQueries(criterion)) {
    // Fetch one row and one character over the limit, to tell truncation from an exact fit.
    const room = `${MAX_CHARACTERS + 1} + length(line) - sum(length(line)) over (rows unbounded preceding)`;
    const sql = `select left(line, greatest(${room}, 0)::integer)
      from (select to_json(given.*)::text as line from ${subquery(query)} limit ${MAX_ROWS + 1}) lines`;
    const answer = await context.query({ sql, source, rows: MAX_ROWS + 1 });
    if (isFinding(answer)) return { ...answer, observed: `an evidence query: ${answer.observed}` };
    const text = answer.rows.slice(0, MAX_ROWS).join('\n');
    evidence.push({
      label: `the rows of ${JSON.stringify(query)}`,
      text: storable(text.slice(0, MAX_CHARACTERS)),
      cut: answer.rows.length > MAX_ROWS || text.length > MAX_CHARACTERS,
    });
  }
  return evidence;
}

/** What was cut and what to do about it. Undefined if the judge is shown everything. */
export function describeCut(evidence: Evidence[]): string | undefined {
  const labels = evidence.filter(({ cut }) => cut).map(({ label }) => label);
  if (labels.length === 0) return undefined;
  return (
    `the judge saw only the start of ${listSome(labels)}. To get its verdict, name less ` +
    `evidence: files share 128 KiB, and a query has ${MAX_ROWS} rows and ${MAX_CHARACTERS} characters.`
  );
}

/** Decoding puts U+FFFD for bytes that are not UTF-8, and for a last character that was cut in two. */
export function describeNonText(files: Evidence[]): string | undefined {
  const labels = files
    .filter(({ text, cut }) => /[\0\uFFFD]/.test(cut ? text.slice(0, -1) : text))
    .map(({ label }) => label);
  if (labels.length === 0) return undefined;
  return `the judge reads only UTF-8 text, and cannot read ${listSome(labels)}. To get its verdict, name a UTF-8 text version as the evidence.`;
}
