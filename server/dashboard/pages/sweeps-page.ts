import { html } from 'hono/html';
import type { IdSample, SweepReport } from '../../../core/contract/surveillance.ts';
import { count } from '../../../core/text.ts';
import { invoke } from '../../../operations/api.ts';
import type { Html, View, Visit } from '../layout.ts';
import { ago, badge, checkTable, emptyState, facts, idLinks, routineLink, table, taskLink, utc } from '../parts.ts';

const IDS_SHOWN = 20;

export async function sweepsPage({ call }: Visit): Promise<View> {
  const { items } = await invoke(call, 'GET /v1/surveillance/sweeps');
  const advice = html`Workers run them on a schedule. To run one now: <code>countersign surveillance run</code>.`;
  const body = html`<h1>Sweeps</h1>
    ${items.length > 0 ? html`<p class="muted">The latest reports, newest first.</p>${items.map(card)}` : emptyState('No sweep has finished yet', advice)}`;
  return { title: 'Sweeps', body };
}

function card(report: SweepReport): Html {
  const { finished_at, started_at, verified, verification, canaries, rechecks, retention, memory } = report;
  const failed = verification?.checks.filter(({ status }) => status !== 'pass') ?? [];
  const wrong = canaries
    .filter(({ ok }) => !ok)
    .map(({ task_id, expected, observed }) => [task_id, expected, observed]);
  return html`<article class="card">
    <h2>${verified ? badge('verified') : badge('not verified', 'bad')} ${ago(finished_at)}</h2>
    ${facts({
      Finished: utc(finished_at),
      Took: `${((Date.parse(finished_at) - Date.parse(started_at)) / 1000).toFixed(1)} s`,
      Examined: count(report.examined, 'task'),
      Canaries: `${canaries.length - wrong.length} of ${canaries.length} as expected`,
      'Still true': rechecks?.holds,
      'No longer true': rechecks?.regressed,
      'Could not be rechecked': rechecks?.error,
      Redacted: retention?.redacted,
      Embedded: memory?.embedded,
    })}
    ${[retention?.cause, memory?.cause].map((cause) => cause && html`<p class="notice bad">${cause}</p>`)}
    ${sample('Could not be handled', report.errors)}
    ${sample('Escalated', report.escalated)}
    ${sample('Checked again', report.rechecked)}
    ${sample('Restarted', report.restarted)}
    ${sample('Routines restored', report.routines_restored, routineLink)}
    ${wrong.length > 0 && table('Canaries', ['Canary', 'Expected', 'Observed'], wrong)}
    ${failed.length > 0 && checkTable(failed)}
  </article>`;
}

function sample(heading: string, { count, ids }: IdSample, link: (id: string) => Html = taskLink): Html | false {
  const shown = ids.slice(0, IDS_SHOWN);
  return (
    count > 0 && html`<h4>${heading}: ${count}${count > shown.length && `, among them`}</h4>${idLinks(shown, link)}`
  );
}
