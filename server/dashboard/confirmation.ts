import { html } from 'hono/html';
import { count } from '../../core/text.ts';
import type { Target } from '../../operations/choices/apply-choice.ts';
import { type Choice, hasChanges, isOnlyInReview } from '../../operations/choices/offers.ts';
import type { View } from './layout.ts';
import { note, table, taskCells } from './parts.ts';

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
export function confirmationView(choice: Choice, selected: Target[], action: string, form: URLSearchParams): View {
  const [verb, warning] = WORDING[choice];
  const leftOut = selected.flatMap(({ task }) => (task && isOnlyInReview(choice, task) ? task : []));
  const targets = selected.filter(({ task }) => !task || !leftOut.includes(task));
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
      ${targets.length > 0 && table('Affected', ['Task', 'State', ...(hasCauses ? ['Cause'] : [])], hasCauses ? rows : rows.map((row) => row.slice(0, 2)))}
      ${
        leftOut.length > 0 &&
        html`<p class="notice fair">Left out: ${count(leftOut.length, 'task')} with a patch or changed rows. Open each to see them, and answer there.</p>
        ${table('Left out', ['Task', 'State'], leftOut.map(taskCells))}`
      }
      <p class="decisions">
        ${targets.length > 0 && html`<button class="primary ${warning && 'bad'}" name="confirmed" value="${targets.map(({ id }) => id).join()}">${what}</button>`}
        <button name="revise">Go back</button>
      </p>
    </form>`;
  return { title: `${what}?`, body };
}
