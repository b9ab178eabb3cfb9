import { html } from 'hono/html';
import { DateTime } from 'luxon';
import type { EscalationView, SearchMatch, TaskView } from '../../core/contract/responses.ts';
import { describeAmendment, isOverridden, ranUnsandboxed, UNSANDBOXED } from '../../core/task/verdict.ts';
import { excerpt } from '../../core/text.ts';
import type { Html } from './layout.ts';

const TONES: Record<string, string> = {
  ...{ verified: 'good', PASS: 'good', pass: 'good', holds: 'good' },
  ...{ rejected: 'bad', failed: 'bad', FAIL: 'bad', fail: 'bad', regressed: 'bad' },
  ...{ correcting: 'fair', PARTIAL: 'fair', error: 'fair', turned_back: 'fair' },
};

/** The id of the list that `agentList` puts on a page. */
export const AGENT_LIST = 'known-agents';

export function badge(word: string, tone = TONES[word] ?? 'plain'): Html {
  return html`<span class="badge ${tone}">${word.includes(' ') ? word : word.replaceAll('_', ' ')}</span>`;
}

export function causeBadge(reason: EscalationView['reason']): Html {
  return badge(reason, reason === 'needs_review' ? 'plain' : 'bad');
}

/** A task stays `verified` after its work has broken, so that state is green only while nothing says otherwise. */
export function stateBadges({ state, regressed, overdue, correction_task_id }: TaskView): Html {
  const isReopened = state === 'verified' && correction_task_id !== null;
  return html`${badge(state, regressed || isReopened ? 'plain' : undefined)} ${regressed && badge('regressed')}
    ${isReopened && badge('reopened', 'fair')} ${overdue && badge('overdue', 'bad')}`;
}

/** The cells "Task" and "State" of a table. */
export function taskCells(task: TaskView): Html[] {
  return [html`${taskLink(task.id, task.title)}${note(task.id)}`, stateBadges(task)];
}

export function verdictBadges({ verification }: TaskView): Html {
  const amendment = describeAmendment(verification?.amended_by);
  return html`${verification?.verdict && badge(verification.verdict)}
    ${verification && isOverridden(verification) && badge(`overridden by ${verification.decided_by}`, 'fair')}
    ${verification?.heuristic && badge('heuristic', 'fair')}
    ${verification?.passed_before_work && badge('passed before any work', 'fair')}
    ${verification?.checked_by_author && badge('checked by its own author', 'fair')}
    ${ranUnsandboxed(verification?.checks ?? []) && badge(UNSANDBOXED, 'fair')}
    ${verification?.folder_chosen_by_agent && badge('in a folder that the agent chose', 'fair')}
    ${amendment && badge(amendment, 'fair')}`;
}

export function taskPath(id: string): string {
  return `/tasks/${encodeURIComponent(id)}`;
}

export function taskLink(id: string, text = id): Html {
  return html`<a href="${taskPath(id)}">${excerpt(text, 200)}</a>`;
}

export function routineLink(id: string): Html {
  return html`<a href="${pathWith('/routines', { q: id })}">${id}</a>`;
}

export function labelLinks(labels: string[], list = '/tasks'): Html {
  return html`${labels.map((label) => html`<a class="badge" href="${pathWith(list, { label })}">${label}</a> `)}`;
}

export function idLinks(ids: string[], link: (id: string) => Html): Html {
  return html`<ul class="ids">${ids.map((id) => html`<li>${link(id)}</li>`)}</ul>`;
}

export function pathWith(path: string, parameters: Record<string, string | undefined>): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `${path}?${new URLSearchParams(given)}`;
}

/** A second line in a table's cell. */
export function note(text: Html | string): Html {
  return html`<small class="note muted">${text}</small>`;
}

/** Leaves out the entries that have no value. */
export function facts(entries: Record<string, unknown>): Html {
  const given = Object.entries(entries).filter(([, value]) => value);
  return html`<dl class="facts">${given.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

export function utc(at: string): string {
  return `${at.slice(0, 16).replace('T', ' ')} UTC`;
}

export function ago(at: string): Html {
  return html`<time datetime="${at}" title="${at}">${DateTime.fromISO(at).toRelative({ locale: 'en' })}</time>`;
}

/** On a narrow screen each row is a block, and each cell takes its heading from `data-label`. */
export function table(label: string, headings: string[], rows: unknown[][]): Html {
  return html`<div class="scroll" role="region" aria-label="${label}" tabindex="0"><table>
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((cells) => html`<tr>${cells.map((cell, index) => html`<td data-label="${headings[index]}"><div>${cell}</div></td>`)}</tr>`)}</tbody>
  </table></div>`;
}

export function similarFailures(found: SearchMatch[]): Html | false {
  const items = found.map(
    ({ task_id, title, feedback: [failed], ended }) => html`<li>${taskLink(task_id, title)}
      ${failed && html`<span class="muted">(${failed.name}: observed ${excerpt(failed.observed, 120)}).</span>`}
      Now ${badge(ended.state)} ${ended.decided_by && `by ${ended.decided_by}`}
      ${ended.heuristic && badge('heuristic', 'fair')} ${ended.task_id !== task_id && html`in ${taskLink(ended.task_id)}`}
      ${ended.account && html`<q>${excerpt(ended.account, 160)}</q>`}</li>`,
  );
  return found.length > 0 && html`<h4>Similar failures from before</h4><ul class="similar">${items}</ul>`;
}

export function emptyState(headline: string, advice: Html): Html {
  return html`<div class="card empty"><h2>${headline}</h2><p>${advice}</p></div>`;
}

export function agentList(names: string[]): Html {
  return html`<datalist id="${AGENT_LIST}">${names.map((name) => html`<option value="${name}"></option>`)}</datalist>`;
}

export function hiddenFields(fields: Record<string, string | number | undefined>): Html {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return html`${given.map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`)}`;
}
