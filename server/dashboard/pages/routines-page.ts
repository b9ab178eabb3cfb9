import { html } from 'hono/html';
import type { TaskView } from '../../../core/contract/responses.ts';
import { refuse } from '../../../core/errors.ts';
import { count, excerpt } from '../../../core/text.ts';
import { invoke } from '../../../operations/api.ts';
import type { Call } from '../../../operations/commands/idempotency.ts';
import { type RoutineOverview, withRuns } from '../../../operations/routines/routines.ts';
import { showTasksById } from '../../../operations/tasks/reads.ts';
import { commonFields } from '../decision-forms.ts';
import { type Outcome, withFormKey } from '../decisions.ts';
import { filteredView, textFilter } from '../filters.ts';
import type { Html, View, Visit } from '../layout.ts';
import { itemsIn, pager, windowOf } from '../paging.ts';
import { ago, badge, emptyState, facts, hiddenFields, labelLinks, stateBadges, taskLink, utc } from '../parts.ts';

const PAGE_SIZE = 25;

export function routinesPage(visit: Visit): Promise<View> {
  const filters = [textFilter(visit, 'q', 'Id or title'), textFilter(visit, 'label', 'Label')];
  return filteredView(visit, { title: 'Routines', filters }, () => routineList(visit));
}

async function routineList(visit: Visit): Promise<Html> {
  const { call, query } = visit;
  const { items } = await invoke(call, 'GET /v1/routines', { label: query.label });
  const sought = query.q?.toLowerCase() ?? '';
  const found = items.filter(({ id, title }) => `${id}\n${title}`.toLowerCase().includes(sought));
  const window = windowOf(visit, found.length, PAGE_SIZE);
  const routines = await Promise.all(itemsIn(window, found).map((routine) => withRuns(call.services, routine)));
  const tasks = await showTasksById(
    call.services,
    routines.flatMap(({ runs }) => runs.map(({ task_id }) => task_id)),
  );
  const nothing =
    query.q || query.label
      ? emptyState('No routine matches', html`<a href="/routines">Show all routines</a>.`)
      : emptyState('No routines yet', html`Create one with <code>countersign routine create FILE</code>.`);
  return html`${routines.length > 0 ? routines.map((routine) => card(visit, routine, tasks)) : nothing}${pager(visit, window)}`;
}

export async function actOnRoutine(call: Call, name: string | undefined, form: URLSearchParams): Promise<Outcome> {
  const id = form.get('id') ?? '';
  if (name !== 'pause' && name !== 'resume' && name !== 'trigger')
    refuse('not_found', 'A routine can be paused, resumed or triggered.');
  const answer = await invoke(withFormKey(call, form), `POST /v1/routines/{id}/${name}`, {}, id);
  if (name === 'trigger') return { done: { text: 'Created', task_ids: [answer.id] }, refusals: [] };
  return { done: { text: `${name === 'pause' ? 'Paused' : 'Resumed'} ${id}`, task_ids: [] }, refusals: [] };
}

export function routineButton(visit: Visit, id: string, action: 'pause' | 'resume' | 'trigger', label: string): Html {
  return html`<form method="post" action="/routines/${action}">${commonFields(visit)}${hiddenFields({ id })}<button>${label}</button></form>`;
}

function card(visit: Visit, routine: RoutineOverview, tasks: Map<string, TaskView>): Html {
  const { id, title, cron, every, time_zone, paused, missed, next_firing, runs, warnings = [] } = routine;
  const lastRuns = runs.map(({ task_id, fired_at }) => {
    const task = tasks.get(task_id);
    return html`<li>${taskLink(task_id)} ${task && stateBadges(task)} <span class="muted">${ago(fired_at)}</span></li>`;
  });
  return html`<article class="card">
    <h2>${excerpt(title, 200)} ${paused && badge('paused', 'fair')}
      ${missed > 0 && badge(`${count(missed, 'run')} in a row not verified`, 'bad')}</h2>
    ${warnings.map((warning) => html`<p class="notice bad">Warning: ${warning}.</p>`)}
    ${facts({
      Id: id,
      Fires: cron ? html`<code>${cron}</code> in ${time_zone}` : `every ${every}`,
      'Next firing': next_firing && html`${utc(next_firing)}, ${ago(next_firing)}`,
      Agent: routine.agent,
      Labels: routine.labels.length > 0 && labelLinks(routine.labels, '/routines'),
    })}
    <h4>Last runs</h4>
    ${runs.length > 0 ? html`<ul class="similar">${lastRuns}</ul>` : html`<p class="muted">It has not fired yet.</p>`}
    ${
      visit.viewer.role === 'operator' &&
      html`<div class="decisions">${paused ? routineButton(visit, id, 'resume', 'Resume') : routineButton(visit, id, 'pause', 'Pause')}${routineButton(visit, id, 'trigger', 'Trigger now')}</div>`
    }
  </article>`;
}
