// Reads the forms of decision-forms.ts, and carries them out.
import { z } from 'zod';
import { ESCALATION_REASONS } from '../../core/contract/enums.ts';
import { parse } from '../../core/contract/parse.ts';
import { serialId, taskFilter } from '../../core/contract/requests.ts';
import { LIMITS } from '../../core/limits.ts';
import { count } from '../../core/text.ts';
import {
  applyToEscalations,
  applyToTask,
  chosen,
  MAX_DECIDED_AT_ONCE,
  previewChoice,
} from '../../operations/choices/apply-choice.ts';
import type { Choice } from '../../operations/choices/offers.ts';
import { showNextQuestion } from '../../operations/choices/questions.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import type { OpenEscalations } from '../../operations/surveillance/escalations.ts';
import { maskAtIntake } from '../../runtime/masking.ts';
import { confirmationView } from './confirmation.ts';
import type { View } from './layout.ts';
import type { Notice } from './notices.ts';
import { taskPath } from './parts.ts';

export interface Outcome {
  /** What was done, if anything was. */
  done?: Notice | undefined;
  refusals: string[];
  /** Nothing was done, because the person has to confirm it on this page first. */
  confirmation?: View;
  /** The page to go on to, if not the form's own. */
  next?: string;
}

/** These are confirmed even for one task, since no later decision makes up for them. */
const DESTRUCTIVE: Choice[] = ['cancel', 'redact'];

const DONE: Record<Choice, string> = {
  approve: 'Approved',
  override: 'Approved anyway',
  reject: 'Rejected',
  retry: 'Retried',
  recheck: 'Checking again',
  reassign: 'Reassigned',
  cancel: 'Cancelled',
  reopen: 'Reopened',
  redact: 'Redacted',
  resolve: 'Resolved',
};

/** The filters of the page of escalations. */
export const escalationQuery = z.object({
  cause: z.enum(ESCALATION_REASONS).optional(),
  q: taskFilter.shape.q,
  label: taskFilter.shape.label,
  like: serialId.optional(),
});

const wholeGroup = escalationQuery.required({ cause: true }).extend({ up_to: serialId });
/** The escalation whose question a review's form answers. */
const answered = z.object({ after: serialId.optional() });
const ticked = z.object({ ids: z.array(serialId).max(MAX_DECIDED_AT_ONCE) });

/** `name` is the choice. A form for several escalations has it in a field instead. */
export async function decide(call: Call, name: string | undefined, form: URLSearchParams): Promise<Outcome> {
  const fields = Object.fromEntries([...form].map(([key, value]) => [key, value.trim() || undefined]));
  const given = maskAtIntake(call.services.settings, parse(chosen, { ...fields, choice: name ?? fields.choice }));
  const { after } = parse(answered, fields);
  const selection = fields.id ?? selectionOf(fields, form.getAll('escalation'));
  if (!fields.confirmed && (!name || DESTRUCTIVE.includes(given.choice))) {
    const targets = await previewChoice(call, selection, given);
    const action = name ? `/decisions/${given.choice}` : '/decisions';
    return { refusals: [], confirmation: confirmationView(given.choice, targets, action, form) };
  }

  const { decided, refusals } =
    typeof selection === 'string'
      ? await applyToTask(withFormKey(call, form), selection, given)
      : await applyToEscalations(withFormKey(call, form), selection, given);
  const { length } = decided;
  const how =
    refusals.length > 0
      ? `${length} of ${length + refusals.length}`
      : count(length, given.choice === 'resolve' ? 'escalation' : 'task');
  const text = name ? DONE[given.choice] : `${DONE[given.choice]} ${how}`;
  const done = length > 0 ? { text, task_ids: decided.filter((id) => id !== null) } : undefined;
  return done && after ? goOn(call, done, after) : { done, refusals };
}

async function goOn(call: Call, done: Notice, after: string): Promise<Outcome> {
  const next = await showNextQuestion(call, after);
  const sequel = next ? 'This is the next question.' : 'No question is left for you.';
  return { done: { ...done, sequel }, refusals: [], next: next ? taskPath(next.task_id) : '/' };
}

/** Each form has a key of its own, so one that is sent twice counts once. */
export function withFormKey(call: Call, form: URLSearchParams): Call {
  return { ...call, idempotencyKey: form.get('key')?.slice(0, LIMITS.requestKeyLength) };
}

/** What was confirmed, else what is ticked, else the whole group. No form can say two of these at once. */
function selectionOf(fields: Record<string, string | undefined>, tickedIds: string[]): OpenEscalations {
  const ids = fields.confirmed?.split(',') ?? tickedIds;
  if (ids.length > 0) return parse(ticked, { ids });
  const { cause, ...filter } = parse(wholeGroup, fields);
  return { reason: cause, ...filter };
}
