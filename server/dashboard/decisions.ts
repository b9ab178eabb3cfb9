// Reads the forms of decision-forms.ts, and carries them out.
import { z } from 'zod';
import { ESCALATION_REASONS } from '../../core/contract/enums.ts';
import { parse } from '../../core/contract/parse.ts';
import { serialId, taskFilter } from '../../core/contract/requests.ts';
import { refuse } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { count } from '../../core/text.ts';
import { applyToEscalations, applyToTask, chosen, MAX_DECIDED_AT_ONCE } from '../../operations/choices/apply-choice.ts';
import type { Choice } from '../../operations/choices/offers.ts';
import type { Call } from '../../operations/commands/idempotency.ts';
import type { OpenEscalations } from '../../operations/surveillance/escalations.ts';
import { maskAtIntake } from '../../runtime/masking.ts';

export interface Outcome {
  /** What was done, if anything was. */
  done: string | undefined;
  refusals: string[];
}

const DONE: Record<Choice, string> = {
  approve: 'Approved',
  override: 'Approved, overriding the checks',
  reject: 'Rejected',
  retry: 'Retried',
  recheck: 'Being checked again',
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
});

const wholeGroup = escalationQuery.required({ cause: true }).extend({ up_to: serialId });
const ticked = z.object({ ids: z.array(serialId).max(MAX_DECIDED_AT_ONCE) });

/** `name` is the choice. A form for several escalations has it in a field instead. */
export async function decide(call: Call, name: string | undefined, form: URLSearchParams): Promise<Outcome> {
  const fields = Object.fromEntries([...form].map(([key, value]) => [key, value.trim() || undefined]));
  const given = maskAtIntake(call.services.settings, parse(chosen, { ...fields, choice: name ?? fields.choice }));
  const { decided, refusals } = fields.id
    ? await applyToTask(withFormKey(call, form), fields.id, given)
    : await applyToEscalations(withFormKey(call, form), selectionOf(fields, form.getAll('escalation')), given);
  const how = refusals.length > 0 ? `${decided} of ${decided + refusals.length}` : count(decided, 'escalation');
  const done = name ? `${DONE[given.choice]}.` : `${DONE[given.choice]}: ${how}.`;
  return { done: decided > 0 ? done : undefined, refusals };
}

/** Each form has a key of its own, so one that is sent twice counts once. */
export function withFormKey(call: Call, form: URLSearchParams): Call {
  return { ...call, idempotencyKey: form.get('key')?.slice(0, LIMITS.requestKeyLength) };
}

function selectionOf(fields: Record<string, string | undefined>, ids: string[]): OpenEscalations {
  if (fields.scope === 'all') {
    const { cause, ...filter } = parse(wholeGroup, fields);
    return { reason: cause, ...filter };
  }
  if (ids.length === 0) refuse('invalid', 'Nothing is ticked. Tick some escalations, or choose all of them.');
  return parse(ticked, { ids });
}
