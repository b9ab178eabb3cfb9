import { html } from 'hono/html';
import { count } from '../../core/text.ts';
import type { Target } from '../../operations/choices/apply-choice.ts';
import type { Choice } from '../../operations/choices/offers.ts';
import type { View } from './layout.ts';
import { note, table, taskCells } from './parts.ts';
import { hasChanges } from './review/question.ts';

const FOR_GOOD = 'This cannot be undone.';

const WORDING: Record<Choice, [verb: string, warning?: string]> = {
  approve: ['Approve', FOR_GOOD],
  override: ['Approve', `This overrides the checks. ${FOR_GOOD}`],
  reject: ['Reject', FOR_GOOD],
  retry: ['Retry'],
  recheck: ['Recheck'],
  reassign: ['Reassign'],
  cancel: ['Cancel', `A cancelled task ends unverified. ${FOR_GOOD}`],
  reopen: ['Reopen'],
  redact: ['Redact', `This removes the texts of the whole chain of corrections. ${FOR_GOOD}`],
  resolve: ['Resolve'],
};

/** Sends `form` again, for exactly the targets that are listed, or back to its page as it was filled in. */
export function confirmationView(choice: Choice, targets: Target[], action: string, form: URLSearchParams): View {
  const [verb, warning] = WORDING[choice];
  const what = `${verb} ${count(targets.length, choice === 'resolve' ? 'escalation' : 'task')}`;
  const approves = choice === 'approve' || choice === 'override';
  const rows = targets.map(({ task, subject, detail }) => [
    ...(task ? taskCells(task) : [subject, null]),
    detail &&
      html`<span class="verbatim">${detail}</span>${approves && task && hasChanges(task) && note('Its changes are shown only on its own page.')}`,
  ]);
  const hasCauses = targets.some(({ detail }) => detail);
  const body = html`<h1>${what}?</h1>
    <form class="card" method="post" action="${action}">
      ${[...form].map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`)}
      ${warning && html`<p class="notice bad">${warning}</p>`}
      ${choice === 'reassign' && html`<p>To: <b>${form.get('agent')?.trim() || 'any agent'}</b></p>`}
      <p>Your reason: <q class="verbatim">${form.get('reason')}</q></p>
      ${table('Affected', ['Task', 'State', ...(hasCauses ? ['Cause'] : [])], hasCauses ? rows : rows.map((row) => row.slice(0, 2)))}
      <p class="decisions">
        <button class="primary ${warning && 'bad'}" name="confirmed" value="${targets.map(({ id }) => id).join()}">${what}</button>
        <button name="revise">Go back</button>
      </p>
    </form>`;
  return { title: `${what}?`, body };
}
