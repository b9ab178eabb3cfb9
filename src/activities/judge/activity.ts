import { ApplicationFailure, Context } from '@temporalio/activity';
import { type CriterionOf, evidenceQueries, type Finding, timeoutMs } from '../../core/criteria.ts';
import { HEURISTIC } from '../../core/names.ts';
import { JUDGE_TRIES, MAX_JUDGE_PAUSE_MS } from '../../core/policy.ts';
import { subquery } from '../../core/sources.ts';
import { requireTask } from '../../operations/reads.ts';
import type { Services } from '../../operations/services.ts';
import { requireResult } from '../../store/evidence.ts';
import { reserveTokens, settleTokens } from '../../store/judge-usage.ts';
import type { Attempt, CheckRequest } from '../checks.ts';
import { isFinding } from '../criteria/checker.ts';
import { ask } from '../criteria/tools/query.ts';
import { withHeartbeats } from '../heartbeats.ts';
import { timed } from '../timed.ts';
import { type Case, type Exhibit, JudgeUnavailable, type Ruling } from './case.ts';
import { type JudgeSettings, openJudge } from './settings.ts';

const MAX_ROWS = 100;
const MAX_ROW_LENGTH = 1000;

const FINDINGS: Record<Ruling['verdict'], [Finding['status'], lead: string]> = {
  pass: ['pass', ''],
  fail: ['fail', ''],
  cannot_tell: ['skipped', ' cannot tell, so an operator decides'],
  unreadable: ['error', ''],
};

export interface JudgeRequest extends Pick<CheckRequest, 'root_id' | 'started_at'> {
  criterion: CriterionOf<'llm_eval'>;
  result: Attempt;
  files: Exhibit[];
}

export interface JudgeActivities {
  judge(request: JudgeRequest): Promise<Finding>;
}

export function judgeActivities(services: Services, settings: JudgeSettings): JudgeActivities {
  const { db } = services;

  async function judge(request: JudgeRequest): Promise<Finding> {
    if (!settings) return { status: 'skipped', observed: 'there is no judge, so it waits for an operator' };
    const matter = await assemble(services, request);
    if (isFinding(matter)) return matter;
    const judge = await openJudge(settings);
    const { cancellationSignal } = Context.current();
    if (settings === HEURISTIC) return toFinding(await judge.rule(matter, cancellationSignal));

    const estimate = judge.estimate(matter);
    const day = await reserveTokens(db, estimate, settings.dailyTokens);
    if (day === undefined) {
      const observed = `the judge has used its ${settings.dailyTokens} tokens for today, so an operator decides`;
      return { status: 'skipped', observed };
    }
    let used = 0;
    try {
      const ruling = await judge.rule(matter, AbortSignal.timeout(timeoutMs(request.criterion)));
      // A server that reports no usage must not get round the cap.
      used = ruling.input_tokens + ruling.output_tokens || estimate;
      return toFinding(ruling);
    } finally {
      await settleTokens(db, day, used - estimate);
    }
  }

  return { judge: (request) => withHeartbeats(() => timed(() => judge(request)).catch(retryOrReport)) };
}

async function assemble(services: Services, request: JudgeRequest): Promise<Case | Finding> {
  const { criterion, result, files, root_id, started_at } = request;
  const context = {
    sources: services.sources,
    placeholders: { task_id: root_id, started_at },
    cancelled: Context.current().cancellationSignal,
  };
  const evidence = [...files];
  for (const { query, source } of evidenceQueries(criterion)) {
    const sql = `select left(to_json(given.*)::text, ${MAX_ROW_LENGTH + 1}) from ${subquery(query)}`;
    const answer = await ask(criterion, { sql, source, rows: MAX_ROWS + 1 }, context);
    if (isFinding(answer)) return { ...answer, observed: `an evidence query: ${answer.observed}` };
    const rows = answer.rows.map(String);
    const cut = rows.length > MAX_ROWS || rows.some((row) => row.length > MAX_ROW_LENGTH);
    evidence.push({ label: `the rows of ${JSON.stringify(query)}`, text: rows.slice(0, MAX_ROWS).join('\n'), cut });
  }
  const { title, description } = await requireTask(services, result.task_id);
  const task = [title, description].filter(Boolean).join('\n\n');
  return { rubric: criterion.prompt, task, result: await requireResult(services.db, result), evidence };
}

function toFinding({ verdict, ...judge }: Ruling): Finding {
  const [status, lead] = FINDINGS[verdict];
  return { status, observed: `${judge.model}${lead}: ${judge.reasons.join(' ')}`, judge };
}

async function retryOrReport(error: unknown): Promise<Finding> {
  if (!(error instanceof JudgeUnavailable)) throw error;
  const { message, mayPass, retryAfterMs } = error;
  // So long a pause is a spent quota, and asking sooner would be rude.
  if (!mayPass || retryAfterMs > MAX_JUDGE_PAUSE_MS) return { status: 'error', observed: message, lasting: true };
  const { info, sleep } = Context.current();
  if (info.attempt < JUDGE_TRIES) {
    throw ApplicationFailure.create({ message, type: 'JudgeUnavailable', nextRetryDelay: retryAfterMs || undefined });
  }
  // The next round must not come too soon either.
  await sleep(retryAfterMs);
  return { status: 'error', observed: message };
}
