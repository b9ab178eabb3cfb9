import { html } from 'hono/html';
import type { Audit } from '../../core/contract/audit.ts';
import { VERDICTS } from '../../core/contract/enums.ts';
import type { AuditWithTrend } from '../../operations/audit/audit.ts';
import type { Html } from './layout.ts';
import { badge, table } from './parts.ts';

const [WIDTH, HEIGHT] = [480, 170];
const PLOT = { left: 40, right: 472, top: 10, bottom: 146 };

/** `goodShare` sets the colour, for a meter on which less is better. */
export function meter(share: number, label: string, goodShare = share): Html {
  const tone = goodShare >= 0.8 ? 'good' : goodShare >= 0.5 ? 'fair' : 'bad';
  return html`<span class="meter"><svg aria-hidden="true"><rect class="track" width="100%" height="100%" rx="4"/>
    <rect class="${tone}" width="${100 * share}%" height="100%" rx="4"/></svg><b>${label}</b></span>`;
}

export function verdictChart(days: AuditWithTrend['days']): Html {
  const totalOf = (day: AuditWithTrend['days'][number]): number => day.PASS + day.PARTIAL + day.FAIL;
  // An even maximum, so that the middle grid line is a whole number.
  const top = 2 * Math.ceil(Math.max(1, ...days.map(totalOf)) / 2);
  const step = (PLOT.right - PLOT.left) / days.length;
  const bars = days.flatMap((day, index) => {
    let below = 0;
    return VERDICTS.filter((verdict) => day[verdict] > 0).map((verdict) => {
      const [from, to] = [y(below, top), y(below + day[verdict], top)];
      below += day[verdict];
      return html`<rect class="${verdict}" x="${PLOT.left + index * step + 1}" y="${to}" width="${step - 2}" height="${from - to}">
        <title>${day.day}: ${day[verdict]} ${verdict}</title></rect>`;
    });
  });
  const busy = days.filter((day) => totalOf(day) > 0);
  const total = (verdict: (typeof VERDICTS)[number]): number => days.reduce((sum, day) => sum + day[verdict], 0);
  return html`<p>${VERDICTS.map((verdict) => html`${badge(verdict)} ${total(verdict)} `)}</p>
    ${frame('Verdicts by day', top, [days[0]?.day, days.at(-1)?.day], bars)}
    <details><summary>As a table</summary>
      ${table(
        'Verdicts by day',
        ['Day', ...VERDICTS],
        busy.map((day) => [day.day, day.PASS, day.PARTIAL, day.FAIL]),
      )}</details>`;
}

export function scoreChart(history: Audit['history']): Html {
  const scores = history.flatMap(({ at, score }) => (score === null ? [] : { at, score })).reverse();
  const x = (index: number): number =>
    scores.length === 1 ? PLOT.right - 4 : PLOT.left + 4 + (index * (PLOT.right - PLOT.left - 8)) / (scores.length - 1);
  const minute = (at: string | undefined): string | undefined => at?.slice(0, 16).replace('T', ' ');
  const marks = [
    html`<polyline points="${scores.map(({ score }, index) => `${x(index)},${y(score, 10)}`).join(' ')}"/>`,
    ...scores.map(
      ({ at, score }, index) =>
        html`<circle cx="${x(index)}" cy="${y(score, 10)}" r="3.5"><title>${minute(at)}: ${score}</title></circle>`,
    ),
  ];
  const label = `The audit score at each change: ${scores.map(({ score }) => score).join(', ')}`;
  return frame(label, 10, [scores.length > 1 ? minute(scores[0]?.at) : '', minute(scores.at(-1)?.at)], marks);
}

function frame(label: string, top: number, [first, last]: (string | undefined)[], marks: Html[]): Html {
  const grid = [0, top / 2, top].map(
    (value) => html`<line x1="${PLOT.left}" x2="${PLOT.right}" y1="${y(value, top)}" y2="${y(value, top)}"/>
      <text x="${PLOT.left - 6}" y="${y(value, top) + 4}" text-anchor="end">${value}</text>`,
  );
  return html`<svg class="chart" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${label}">${grid}${marks}
    <text x="${PLOT.left}" y="${HEIGHT - 6}">${first}</text>
    <text x="${PLOT.right}" y="${HEIGHT - 6}" text-anchor="end">${last} UTC</text></svg>`;
}

function y(value: number, top: number): number {
  return PLOT.bottom - ((PLOT.bottom - PLOT.top) * value) / top;
}
