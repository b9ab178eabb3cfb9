// Changed rows, with their old and new values.
import { html } from 'hono/html';
import type { ChangedRow } from '../../../core/contract/changes.ts';
import { describeKey, describeRow, PAST_TENSE } from '../../../core/task/changes.ts';
import { count } from '../../../core/text.ts';
import { textFilter } from '../filters.ts';
import type { Html } from '../layout.ts';
import { itemsIn, pager, windowOf } from '../paging.ts';
import { badge, hiddenFields, taskPath } from '../parts.ts';
import { spellOut } from './diff-lines.ts';
import { type Review, reviewPath, type ShownCheck } from './review.ts';

const [ROWS_AT_FIRST, ROWS_PER_PAGE] = [50, 500];

/** A check from before evidence was kept has only the rows of its summary. */
export function rowsOf({ rows, changes }: ShownCheck): ChangedRow[] {
  return rows ?? changes?.rows ?? [];
}

export function changedRows(review: Review, check: ShownCheck): Html | false {
  const rows = rowsOf(check);
  if (rows.length === 0) return false;
  const number = review.evidence.checks.indexOf(check) + 1;
  const total = check.changes?.tables.reduce((sum, table) => sum + table.inserted + table.updated + table.deleted, 0);
  const missing = check.not_kept ?? (total ?? rows.length) - rows.length;
  const shown =
    review.query.check === number
      ? allRows(review, rows)
      : html`${rowList(rows.slice(0, ROWS_AT_FIRST))}
        ${rows.length > ROWS_AT_FIRST && html`<p><a href="${reviewPath(review, { check: number })}">Show all ${count(rows.length, 'row')}</a></p>`}`;
  return html`${shown}${missing > 0 && html`<p class="notice fair">${count(missing, 'more row')} changed, beyond what is kept.</p>`}`;
}

function allRows({ visit, task, evidence, query }: Review, rows: ChangedRow[]): Html {
  const wanted = visit.query.q?.toLowerCase();
  const found = wanted ? rows.filter((row) => describeRow(row).toLowerCase().includes(wanted)) : rows;
  const window = windowOf(visit, found.length, ROWS_PER_PAGE);
  return html`<form class="filters" role="search" action="${taskPath(task.id)}">
      ${hiddenFields({ attempt: evidence.attempt ?? undefined, check: query.check })}
      ${textFilter(visit, 'q', 'Table, key or value')}<button>Find</button>
      <span class="muted">${wanted && `${found.length} of `}${count(rows.length, 'row')}</span></form>
    ${pager(visit, window)}${rowList(itemsIn(window, found))}${pager(visit, window)}`;
}

function rowList(rows: ChangedRow[]): Html {
  const items = rows.map(
    (row) =>
      html`<li><p><code>${spellOut(`${row.table} ${describeKey(row)}`)}</code> ${changeOf(row)} ${!row.expected && badge('not expected', 'bad')}</p><dl>${columnsOf(row)}</dl></li>`,
  );
  return html`<ol class="rows" aria-label="Changed rows">${items}</ol>`;
}

/** A query's rows have no key, so nothing tells a changed row from one that is gone and one that is new. */
function changeOf({ key, change }: ChangedRow): string {
  if (Object.keys(key).length > 0) return PAST_TENSE[change];
  return change === 'delete' ? 'gone or changed' : 'new or changed';
}

function columnsOf({ change, columns, key, old, new: now }: ChangedRow): Html[] {
  const names =
    change === 'update' ? columns : Object.keys({ ...old, ...now }).filter((name) => !Object.hasOwn(key, name));
  return names.map((name) => {
    const before = Object.hasOwn(old, name) && html`<del>${shownValue(old[name])}</del>`;
    const after = Object.hasOwn(now, name) && html`<ins>${shownValue(now[name])}</ins>`;
    return html`<dt>${spellOut(name)}</dt><dd>${before}${before && after && ' → '}${after}${!before && !after && html`<i>not kept</i>`}</dd>`;
  });
}

/** NULL and the empty text look unlike any text. */
function shownValue(value: string | null | undefined): Html | string {
  return value ? spellOut(value) : html`<i>${value === '' ? 'empty' : 'NULL'}</i>`;
}
