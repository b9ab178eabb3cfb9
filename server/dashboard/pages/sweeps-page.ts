import { html } from 'hono/html';
import type { EscalationView } from '../../../core/contract/responses.ts';
import type { IdSample, SweepReport } from '../../../core/contract/surveillance.ts';
import { count, excerpt } from '../../../core/text.ts';
import { invoke } from '../../../operations/api.ts';
import { showCauses } from '../../../operations/surveillance/escalations.ts';
import { showTasksById } from '../../../operations/tasks/reads.ts';
import type { Services } from '../../../runtime/services.ts';
import type { Html, View, Visit } from '../layout.ts';
import {
  ago,
  badge,
  causeBadge,
  emptyState,
  facts,
  idLinks,
  note,
  routineLink,
  table,
  taskCells,
  utc,
} from '../parts.ts';
import { checkList } from '../review/checks.ts';

const TASKS_SHOWN = 20;

/** The tasks of one sweep that have something in common. */
interface Finding extends IdSample {
  words: string;
  tone: 'bad' | 'fair' | 'plain';
  /** The escalation that explains each task: one with this reason, or any. */
  cause?: EscalationView['reason'] | 'any';
}

export async function sweepsPage({ call }: Visit): Promise<View> {
  const { items } = await invoke(call, 'GET /v1/surveillance/sweeps');
  const cards = await Promise.all(items.map((report, index) => card(call.services, report, index === 0)));
  const advice = html`Workers run them on a schedule. To run one now: <code>countersign surveillance run</code>.`;
  const body = html`<h1>Sweeps</h1>
    ${items.length > 0 ? html`<p class="muted">The latest reports, newest first. Each task is shown in the state that it has now.</p>${cards}` : emptyState('No sweep has finished yet', advice)}`;
  return { title: 'Sweeps', body };
}

function findingsOf({ rechecks, errors, escalated, rechecked, restarted }: SweepReport): Finding[] {
  const findings: Finding[] = [
    {
      words: 'no longer true',
      tone: 'bad',
      cause: 'regressed',
      count: rechecks?.regressed ?? 0,
      ids: rechecks?.regressed_ids ?? [],
    },
    { words: 'could not be handled', tone: 'bad', cause: 'sweep_error', ...errors },
    { words: 'escalated', tone: 'fair', cause: 'any', ...escalated },
    { words: 'could not be rechecked', tone: 'fair', count: rechecks?.error ?? 0, ids: rechecks?.error_ids ?? [] },
    { words: 'checked again', tone: 'plain', ...rechecked },
    { words: 'restarted', tone: 'plain', ...restarted },
  ];
  return findings.filter((finding) => finding.count > 0);
}

async function card(services: Services, report: SweepReport, isLatest: boolean): Promise<Html> {
  const { finished_at, started_at, verified, verification, canaries, rechecks, retention, memory } = report;
  const failed = verification?.checks.filter(({ status }) => status !== 'pass') ?? [];
  const wrong = canaries
    .filter(({ ok }) => !ok)
    .map(({ task_id, expected, observed }) => [task_id, expected, observed]);
  const findings = findingsOf(report);
  const lists = await Promise.all(findings.map((finding) => taskList(services, finding, finished_at, isLatest)));
  const restored = report.routines_restored;
  return html`<article class="card">
    <h2>${ago(finished_at)} ${!verified && badge('the sweep is not verified', 'bad')}
      ${findings.map(({ count, words, tone }) => html`${badge(`${count} ${words}`, tone)} `)}
      ${verified && findings.length === 0 && badge('nothing new', 'good')}</h2>
    ${facts({
      Finished: utc(finished_at),
      Took: `${((Date.parse(finished_at) - Date.parse(started_at)) / 1000).toFixed(1)} s`,
      Examined: count(report.examined, 'open task'),
      Canaries: `${canaries.length - wrong.length} of ${canaries.length} as expected`,
      'Still true': rechecks?.holds,
      Redacted: retention?.redacted,
      Embedded: memory?.embedded,
    })}
    ${[retention?.cause, memory?.cause].map((cause) => cause && html`<p class="notice bad">${cause}</p>`)}
    ${lists}
    ${restored.count > 0 && html`<h4>Routines restored: ${restored.count}</h4>${idLinks(restored.ids.slice(0, TASKS_SHOWN), routineLink)}`}
    ${wrong.length > 0 && table('Canaries', ['Canary', 'Expected', 'Observed'], wrong)}
    ${failed.length > 0 && checkList(failed)}
  </article>`;
}

async function taskList(services: Services, finding: Finding, at: string, isOpen: boolean): Promise<Html | false> {
  const { words, cause } = finding;
  const ids = finding.ids.slice(0, TASKS_SHOWN);
  if (ids.length === 0) return false;
  const tasks = await showTasksById(services, ids);
  const causes = cause ? await showCauses(services, ids, at, cause === 'any' ? undefined : cause) : [];
  const causeOf = (id: string): Html | undefined => {
    const found = causes.find(({ task_id }) => task_id === id);
    return (
      found &&
      html`${cause === 'any' && causeBadge(found.reason)} <span class="verbatim">${excerpt(found.detail, 300)}</span>
      ${found.closed_at && note(html`Closed ${ago(found.closed_at)}`)}`
    );
  };
  const rows = ids
    .flatMap((id) => tasks.get(id) ?? [])
    .map((task) => [...taskCells(task), ...(cause ? [causeOf(task.id)] : [])]);
  return html`<details class="found" ${isOpen && 'open'}>
    <summary>${count(finding.count, 'task')} ${words}${finding.count > ids.length && `, of which these are the first ${ids.length}`}</summary>
    ${table(words, ['Task', 'State', ...(cause ? ['Cause'] : [])], rows)}</details>`;
}
