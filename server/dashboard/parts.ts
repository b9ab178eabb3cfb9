import { html } from 'hono/html';
import { DateTime } from 'luxon';
import type { Check, Recollection, TaskView } from '../../core/contract/responses.ts';
import { excerpt } from '../../core/text.ts';
import type { Html } from './layout.ts';

const TONES: Record<string, string> = {
  ...{ verified: 'good', PASS: 'good', pass: 'good', holds: 'good' },
  ...{ rejected: 'bad', failed: 'bad', FAIL: 'bad', fail: 'bad', regressed: 'bad' },
  ...{ correcting: 'fair', PARTIAL: 'fair', error: 'fair' },
};

export function badge(word: string, tone = TONES[word] ?? 'plain'): Html {
  return html`<span class="badge ${tone}">${word.replaceAll('_', ' ')}</span>`;
}

export function verdictBadges({ verification }: TaskView): Html {
  return html`${verification?.verdict && badge(verification.verdict)}
    ${verification?.heuristic && badge('heuristic', 'fair')}
    ${verification?.passed_before_work && badge('passed before any work', 'fair')}
    ${verification?.folder_chosen_by_agent && badge('in a folder that the agent chose', 'fair')}`;
}

export function taskPath(id: string): string {
  return `/tasks/${encodeURIComponent(id)}`;
}

export function taskLink(id: string, text = id): Html {
  return html`<a href="${taskPath(id)}">${excerpt(text, 200)}</a>`;
}

export function ago(at: string): Html {
  return html`<time datetime="${at}" title="${at}">${DateTime.fromISO(at).toRelative({ locale: 'en' })}</time>`;
}

export function table(label: string, headings: string[], rows: unknown[][]): Html {
  return html`<div class="scroll" role="region" aria-label="${label}" tabindex="0"><table>
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table></div>`;
}

export function checkTable(checks: Check[], label = 'Checks'): Html {
  const rows = checks.map(({ status, name, critical, expected, observed }) => [
    badge(status),
    `${name}${critical ? ' (critical)' : ''}`,
    expected,
    html`<span class="verbatim">${observed}</span>`,
  ]);
  return table(label, ['Status', 'Check', 'Expected', 'Observed'], rows);
}

export function similarFailures(found: Recollection[]): Html | false {
  const items = found.map(
    ({ task_id, title, feedback: [failed], ended }) => html`<li>${taskLink(task_id, title)}
      ${failed && html`<span class="muted">(${failed.name}: observed ${excerpt(failed.observed, 120)}).</span>`}
      Now ${badge(ended.state)} ${ended.heuristic && badge('heuristic', 'fair')} ${ended.task_id !== task_id && html`in ${taskLink(ended.task_id)}`}
      ${ended.account && html`<q>${excerpt(ended.account, 160)}</q>`}</li>`,
  );
  return found.length > 0 && html`<h3>Similar failures from before</h3><ul class="similar">${items}</ul>`;
}

export function emptyState(headline: string, advice: Html): Html {
  return html`<div class="card empty"><h2>${headline}</h2><p>${advice}</p></div>`;
}

/** Keeps the page's other parameters. */
export function pager(at: string, next: string | null, parameter = 'cursor'): Html {
  const { pathname, searchParams } = new URL(at, 'http://dashboard');
  const isFirst = !searchParams.has(parameter);
  searchParams.delete(parameter);
  const first = `${pathname}?${searchParams}`;
  searchParams.set(parameter, next ?? '');
  return html`<p class="pager">${!isFirst && html`<a href="${first}">First page</a>`}
    ${next && html`<a rel="next" href="${pathname}?${searchParams}">Next page</a>`}</p>`;
}
