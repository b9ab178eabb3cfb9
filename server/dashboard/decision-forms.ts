import { randomUUID } from 'node:crypto';
import { html } from 'hono/html';
import type { EscalationView, TaskView } from '../../core/contract/responses.ts';
import { LIMITS } from '../../core/limits.ts';
import { MAX_DECIDED_AT_ONCE } from '../../operations/choices/apply-choice.ts';
import { CHOICES, type Offer } from '../../operations/choices/offers.ts';
import type { EscalationGroup } from '../../operations/surveillance/escalations.ts';
import type { Html, Visit } from './layout.ts';
import { AGENT_LIST, hiddenFields } from './parts.ts';

type Draft = Visit['draft'];

/** What every form that changes something sends. */
export function commonFields({ viewer }: Visit): Html {
  return hiddenFields({ csrf: viewer.csrf, back: viewer.at, key: randomUUID() });
}

/** One form for each decision, so that Enter in a field submits only the decision that the operator opened. */
export function decisionForms(visit: Visit, offers: Offer[], task?: TaskView, escalation?: EscalationView): Html {
  const about = escalation ? { escalation: escalation.id } : { id: task?.id };
  const forms = offers.map(({ choice, label, effect }) => {
    const form = `${choice}-${escalation?.id ?? task?.id}`;
    const draft = draftOf(visit, form);
    return html`<details name="decision" ${draft && 'open'}><summary>${label}</summary>
      <form method="post" action="/decisions/${choice}">
        <p class="muted">${effect}</p>
        ${commonFields(visit)}${hiddenFields({ form, ...about, as_of: visit.asOf })}
        ${choice === 'reassign' && agentFields(draft, 'Agent')}
        ${reasonField(draft)}
        <button class="primary">${label}</button>
      </form></details>`;
  });
  return html`<div class="decisions">${forms}</div>`;
}

/** One decision with one reason, for the ticked escalations of a group or for all of it. */
export function groupForm(visit: Visit, { reason, total, newest_id }: EscalationGroup, offers: Offer[]): Html {
  const form = groupFormId(reason);
  const draft = draftOf(visit, form);
  const choices = CHOICES.flatMap((choice) => {
    const alike = offers.filter((offer) => offer.choice === choice);
    const [labels, effects] = [new Set(alike.map(({ label }) => label)), new Set(alike.map(({ effect }) => effect))];
    const text = html`<b>${[...labels].join(' or ')}</b>: <span class="muted">${[...effects].join(' Or: ')}</span>`;
    return alike.length > 0
      ? html`<label class="option"><input type="radio" name="choice" value="${choice}" required
          ${draft?.get('choice') === choice && 'checked'}> <span>${text}</span></label>`
      : [];
  });
  const all = total > MAX_DECIDED_AT_ONCE ? `the oldest ${MAX_DECIDED_AT_ONCE} of ${total}` : `all ${total}`;
  const { q, label, like } = visit.query;
  return html`<div class="decisions"><details name="decision" ${draft && 'open'}><summary>Decide several at once</summary>
    <form id="${form}" method="post" action="/decisions">
      ${commonFields(visit)}${hiddenFields({ form, as_of: visit.asOf, cause: reason, q, label, like, up_to: newest_id })}
      <p>For the cards that you tick or, with none ticked, for ${all}. You see the list before anything is done.</p>
      <fieldset><legend>Decision</legend>${choices}</fieldset>
      ${offers.some(({ choice }) => choice === 'reassign') && agentFields(draft, 'Agent, to reassign')}
      ${reasonField(draft)}
      <button class="primary">Continue</button>
    </form></details></div>`;
}

/** Selects an escalation for its group's form. */
export function tickBox(visit: Visit, { id, reason, task_id, subject }: EscalationView): Html {
  const form = groupFormId(reason);
  return html`<input type="checkbox" form="${form}" name="escalation" value="${id}" aria-label="Select ${task_id ?? subject}"
    ${draftOf(visit, form)?.getAll('escalation').includes(id) && 'checked'}>`;
}

function groupFormId(reason: string): string {
  return `group-${reason}`;
}

function draftOf({ draft }: Visit, form: string): Draft {
  return draft?.get('form') === form ? draft : undefined;
}

/** A name that is not known is refused at first. The form then lets the operator say that it is no mistake. */
function agentFields(draft: Draft, label: string): Html {
  return html`<label>${label} <input name="agent" value="${draft?.get('agent')}" list="${AGENT_LIST}" maxlength="128" autocomplete="off"></label>
    ${
      draft?.get('agent') &&
      html`<label class="option"><input type="checkbox" name="new_agent" ${draft.has('new_agent') && 'checked'}> This agent is new</label>`
    }`;
}

function reasonField(draft: Draft): Html {
  return html`<label class="wide">Reason <input name="reason" value="${draft?.get('reason')}" required
    maxlength="${LIMITS.reasonLength}" autocomplete="off"></label>`;
}
