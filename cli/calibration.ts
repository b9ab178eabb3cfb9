import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { refuse } from '../core/errors.ts';
import { HEURISTIC } from '../core/names.ts';
import { JUDGE_TRIES, MAX_JUDGE_PAUSE_MS } from '../core/task/policy.ts';
import { count, excerpt } from '../core/text.ts';
import { durationMs } from '../core/time.ts';
import {
  type Judge,
  type JudgeAnswer,
  type JudgeInput,
  JudgeUnavailable,
  PromptTooLong,
} from '../criteria/judge/judge.ts';
import { JUDGE_TIMEOUT } from '../criteria/judge/llm-eval.ts';
import { plainName } from '../operations/imports/columns.ts';
import { readFileTable } from '../operations/imports/tables.ts';
import { judgeName, openJudge, readJudgeSettings } from '../runtime/models.ts';
import { readText } from './input.ts';
import { fields, paint } from './output.ts';

const CONCURRENT_CASES = 4;
const MAX_UNANSWERED = 2 * CONCURRENT_CASES;
const COLUMNS = ['instruction', 'result', 'truth'];

interface LabelledCase {
  id: string;
  task: string;
  result: string;
  isDone: boolean;
}

interface Calibration {
  judge: string;
  done: number;
  not_done: number;
  /** `false_accepts`, `false_rejects` and `cannot_tell` hold case ids. */
  false_accepts: string[];
  false_rejects: string[];
  cannot_tell: string[];
  errors: { id: string; cause: string }[];
  /** The share of all cases that got the right verdict. */
  accuracy: number;
  tokens: number;
}

export async function calibrate(
  path: string,
  options: { prompt: string; limit?: number; encoding?: string },
): Promise<Calibration> {
  const { prompt: rubric, limit = Number.MAX_SAFE_INTEGER } = options;
  if (!Number.isInteger(limit) || limit < 1) refuse('invalid', '--limit needs a whole number above 0.');
  const settings =
    readJudgeSettings(process.env) ??
    refuse('invalid', 'There is no judge to score. Set COUNTERSIGN_JUDGE to openai, anthropic, command or heuristic.');
  const judge = await openJudge(settings);
  const cases = (await readCases(path, options.encoding)).slice(0, limit);
  let unansweredInARow = 0;
  const judged = await pMap(
    cases,
    async (labelled) => {
      const answer = await judgeWithRetries(judge, { ...labelled, rubric, evidence: [] });
      unansweredInARow = answer.isUnanswered ? unansweredInARow + 1 : 0;
      // A command's exit code does not tell a missing login or a usage limit from a passing fault.
      if (unansweredInARow === MAX_UNANSWERED) refuse('unavailable', `Stopped, since ${answer.reasons}`);
      return { ...labelled, ...answer };
    },
    { concurrency: CONCURRENT_CASES },
  );

  const ids = (verdict: JudgeAnswer['verdict'], ...truths: boolean[]): string[] =>
    judged.filter((one) => one.verdict === verdict && truths.includes(one.isDone)).map(({ id }) => id);
  const done = cases.filter(({ isDone }) => isDone).length;
  return {
    judge: judgeName(settings),
    done,
    not_done: cases.length - done,
    false_accepts: ids('pass', false),
    false_rejects: ids('fail', true),
    cannot_tell: ids('cannot_tell', true, false),
    errors: judged.flatMap(({ id, verdict, reasons }) => (verdict === 'unreadable' ? { id, cause: `${reasons}` } : [])),
    accuracy: (ids('pass', true).length + ids('fail', false).length) / cases.length,
    tokens: judged.reduce((total, one) => total + one.input_tokens + one.output_tokens, 0),
  };
}

export function calibrationText(calibration: Calibration): string {
  const { judge, done, not_done, false_accepts, false_rejects, cannot_tell, errors, accuracy, tokens } = calibration;
  return [
    paint('bold', `${judge} on ${count(done + not_done, 'case')}`),
    ...fields({
      'false accepts': `${false_accepts.length} of ${not_done} not done`,
      'false rejects': `${false_rejects.length} of ${done} done`,
      'cannot tell': `${cannot_tell.length}`,
      errors: `${errors.length}${errors[0] ? `; the first: ${errors[0].cause}` : ''}`,
      right: `${(100 * accuracy).toFixed(1)}%`,
      tokens: tokens > 0 || judge === HEURISTIC ? `${tokens}` : 'not reported',
    }),
  ].join('\n');
}

/** Retries by itself, since Temporal is not involved. An error that would hit every case stops the calibration. */
async function judgeWithRetries(
  judge: Judge,
  input: JudgeInput,
): Promise<Omit<JudgeAnswer, 'model'> & { isUnanswered?: true }> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await judge.rule(input, AbortSignal.timeout(durationMs(JUDGE_TIMEOUT)));
    } catch (error) {
      if (!(error instanceof JudgeUnavailable)) throw error;
      const { message, isRetryable, retryAfterMs } = error;
      const unjudged = { verdict: 'unreadable' as const, reasons: [message], input_tokens: 0, output_tokens: 0 };
      if (error instanceof PromptTooLong) return unjudged;
      if (!isRetryable || retryAfterMs > MAX_JUDGE_PAUSE_MS) refuse('unavailable', `Stopped, since ${message}`);
      if (attempt === JUDGE_TRIES) return { ...unjudged, isUnanswered: true };
      await sleep(retryAfterMs || 250 * 2 ** attempt);
    }
  }
}

async function readCases(path: string, encoding: string | undefined): Promise<LabelledCase[]> {
  const lacking = (names: string[]): string[] => COLUMNS.filter((column) => !names.map(plainName).includes(column));
  const { headings, rows } = readFileTable(
    { name: path, text: await readText(path, encoding) },
    (names) => lacking(names).length,
  );
  if (rows.length === 0) refuse('invalid', `${path} holds no case.`);
  if (lacking(headings).length > 0) {
    refuse('invalid', `${path} has no ${lacking(headings).join(' and no ')}. Each case needs ${COLUMNS.join(', ')}.`);
  }
  const twice = COLUMNS.find((column) => headings.filter((name) => plainName(name) === column).length > 1);
  if (twice) refuse('invalid', `${path} has the column ${twice} twice. Keep one.`);
  return rows.map((row) => {
    const bad = (cause: string): never => refuse('invalid', `${path}, ${row.place}: ${cause}`);
    if ('fault' in row) return bad(row.fault);
    const cell = (column: string): unknown => row.cells[headings.map(plainName).indexOf(column)];
    const text = (column: string): string => {
      const value = cell(column) ?? bad(`it has no ${column}`);
      return typeof value === 'object' ? JSON.stringify(value) : String(value);
    };
    const truth = plainName(text('truth'));
    if (truth !== 'done' && truth !== 'not_done')
      bad(`truth is "${excerpt(truth, 50)}", and has to be done or not_done`);
    return {
      id: String(cell('id') || row.place),
      task: text('instruction'),
      result: text('result'),
      isDone: truth === 'done',
    };
  });
}
