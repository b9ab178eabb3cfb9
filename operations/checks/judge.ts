// Asks the judge about one criterion: gathers what it is shown, keeps to the daily cap, and reads its answer.
import type { ChangeSummary } from '../../core/contract/changes.ts';
import { refuse } from '../../core/errors.ts';
import { HEURISTIC } from '../../core/names.ts';
import { MASK } from '../../core/secrets.ts';
import { describeChanges } from '../../core/task/changes.ts';
import type { CheckRequest } from '../../core/task/check-request.ts';
import { type Finding, timeoutMs, withoutTraits } from '../../core/task/criteria.ts';
import type { Attempt } from '../../core/task/messages.ts';
import {
  type Placeholders,
  placeholdersOf,
  placeholderValue,
  resultFieldsOf,
  valuesForQueries,
} from '../../core/task/placeholders.ts';
import { readResultFields } from '../../core/task/result-fields.ts';
import type { Task } from '../../core/task/task.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import { isFinding, WAITS_FOR_OPERATOR } from '../../criteria/define.ts';
import { withheld } from '../../criteria/judge/background.ts';
import {
  type Evidence,
  type Judge,
  type JudgeAnswer,
  type JudgeInput,
  PromptTooLong,
} from '../../criteria/judge/judge.ts';
import { describeCut, describeNonText } from '../../criteria/judge/llm-eval.ts';
import { resolveCriterion } from '../../criteria/placeholders/resolve.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { withoutCredentials } from '../../runtime/masking.ts';
import { type JudgeSettings, openJudge } from '../../runtime/models.ts';
import type { Services } from '../../runtime/services.ts';
import { reserveTokens, settleTokens } from '../../store/judge-usage.ts';
import { requireResult } from '../../store/submissions.ts';
import { findTask } from '../../store/tasks.ts';
import { gatherBackground, type JudgedRoots, type JudgedWork } from './judge-background.ts';

const FINDINGS: Record<JudgeAnswer['verdict'], [Finding['status'], note: string]> = {
  pass: ['pass', ''],
  fail: ['fail', ''],
  cannot_tell: ['skipped', ' cannot tell'],
  unreadable: ['error', ''],
};

export interface JudgeRequest extends Pick<CheckRequest, 'root_id' | 'started_at' | 'date' | 'params'> {
  criterion: StoredCriterion;
  result: Attempt;
  files: Evidence[];
  work: JudgedWork;
  /** What the task's other checks saw change. */
  changes: ChangeSummary[];
}

/** Throws `JudgeUnavailable` if the judge's server does not answer. */
type AskJudge = (request: JudgeRequest, cancelled: AbortSignal) => Promise<Finding>;

export function judgeCaller(services: Services, settings: JudgeSettings, roots: JudgedRoots): AskJudge {
  const { db } = services;
  // Opened once, because the judge remembers what its server has rejected.
  let opened: Promise<Judge> | undefined;

  return async (request, cancelled) => {
    if (!settings) return { status: 'skipped', observed: 'there is no judge' };
    const { result: attempt, files, work } = request;
    const task = (await findTask(db, attempt.task_id)) ?? refuse('not_found', `There is no task ${attempt.task_id}.`);
    const input = await buildJudgeInput(services, task, request, cancelled);
    if (isFinding(input)) return input;
    opened ??= openJudge(settings);
    const judge = await opened;
    if (settings === HEURISTIC) return toFinding(await judge.rule(input, cancelled));

    const nonText = describeNonText(files);
    if (nonText) return { status: 'skipped', observed: nonText };

    const background = await gatherBackground(db, roots, { task, work, result: input.result, files }, cancelled);
    const showing = (more: Evidence[]): JudgeInput => ({ ...input, evidence: [...input.evidence, ...more] });
    const estimate = judge.estimate(showing(background));
    const day = await reserveTokens(db, estimate, settings.dailyTokens);
    if (day === undefined) {
      return { status: 'skipped', observed: `the judge has used its ${settings.dailyTokens} tokens for today` };
    }
    let used = 0;
    // A plain timer: Node garbage-collects an `AbortSignal.timeout` that only `AbortSignal.any` refers to.
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(new DOMException('', 'TimeoutError')), timeoutMs(request.criterion));
    try {
      const signal = AbortSignal.any([cancelled, timeout.signal]);
      const ruling = await ruleWithinContext((more) => judge.rule(maskedForModel(showing(more)), signal), background);
      // If the server reports no usage, count the estimate, so that the daily cap still applies.
      used = ruling.input_tokens + ruling.output_tokens || estimate;
      return toFinding(ruling, describeCut(input.evidence));
    } finally {
      clearTimeout(timer);
      await settleTokens(db, day, used - estimate);
    }
  };
}

/** The author did not ask for the background, so it must not keep a model with a small context from judging. */
async function ruleWithinContext(
  rule: (background: Evidence[]) => Promise<JudgeAnswer>,
  background: Evidence[],
): Promise<JudgeAnswer> {
  if (background.length === 0) return rule([]);
  const first = await rule(background).catch((error) =>
    error instanceof PromptTooLong ? null : Promise.reject(error),
  );
  if (first && !first.lasting) return first;
  const second = await rule([withheld('the patch and any cited lines', 'the prompt would be too long')]);
  return {
    ...second,
    input_tokens: second.input_tokens + (first?.input_tokens ?? 0),
    output_tokens: second.output_tokens + (first?.output_tokens ?? 0),
  };
}

async function buildJudgeInput(
  services: Services,
  { title, description }: Task,
  request: JudgeRequest,
  cancelled: AbortSignal,
): Promise<JudgeInput | Finding> {
  const { criterion, result, files, changes } = request;
  const definition = services.criteria.find(criterion);
  if (isFinding(definition)) return definition;
  const text = await requireResult(services.db, result);
  const fields = readResultFields(text, resultFieldsOf([criterion]));
  const values = placeholdersOf(request, fields.values);
  const resolved = resolveCriterion(definition, criterion, values, fields.faults);
  if ('finding' in resolved) return withoutCredentials(resolved.finding);
  const query = queryFunction(services.sources, {
    values: valuesForQueries(criterion, values),
    timeoutMs: timeoutMs(criterion),
    cancelled,
  });
  const question = (await definition.askJudge?.(withoutTraits(resolved.criterion), { query })) ?? WAITS_FOR_OPERATOR;
  if (isFinding(question)) return question;
  return {
    rubric: question.rubric,
    task: [title, description].filter(Boolean).join('\n\n'),
    result: text,
    evidence: [
      ...files.map(({ cited, ...file }) => file),
      ...question.evidence,
      ...changes.map(changeEvidence),
      ...valueEvidence(criterion, values),
    ],
  };
}

/** The judge is told of the masks, since a rubric may ask whether the work holds a credential. */
function maskedForModel(input: JudgeInput): JudgeInput {
  const masked = withoutCredentials(input);
  if (!JSON.stringify(masked).includes(MASK)) return masked;
  const note = `Where you read ${MASK}, the real text may have a password, key or token. It is masked for you only.`;
  return { ...masked, rubric: `${masked.rubric}\n\n${note}` };
}

/** Labels show paths and queries as they are written, and the judge cannot know the date or the params otherwise. */
function valueEvidence({ traits }: StoredCriterion, values: Placeholders): Evidence[] {
  const lines = (traits.placeholders ?? [])
    .filter((name) => name === 'date' || name.startsWith('params.'))
    .map((name) => `{{${name}}} is ${JSON.stringify(placeholderValue(name, values))}`);
  return lines.length > 0 ? [{ label: 'the values of the placeholders', text: lines.join('\n'), cut: false }] : [];
}

/** Never counts as cut: the totals are complete, and the text says how many rows it does not list. */
function changeEvidence(summary: ChangeSummary): Evidence {
  return { label: 'the rows that changed in the database', text: describeChanges(summary).join('\n'), cut: false };
}

/** A verdict on truncated evidence is only advice: the part that was cut off may contradict it. */
function toFinding({ verdict, lasting, ...judge }: JudgeAnswer, cut?: string): Finding {
  const reasons = judge.reasons.join(' ');
  if (cut && verdict !== 'unreadable') {
    return { status: 'skipped', observed: `${cut} On that part, ${judge.model} said ${verdict}: ${reasons}`, judge };
  }
  const [status, note] = FINDINGS[verdict];
  return { status, observed: `${judge.model}${note}: ${reasons}`, judge, ...(lasting && { lasting }) };
}
