// Changed rows, with their old and new values.
import { diffWordsWithSpace } from 'diff';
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

const [ROWS_AT_FIRST, ROWS_PER_PAGE, KINDS_SHOWN] = [50, 500, 20];
const [LONG_VALUE, CONTEXT_LENGTH] = [100, 30];
/** Comparing words takes quadratic time. Past this many edits, both values are shown whole. */
const MAX_EDITS = 40;

/** Rows of one table that changed in the same way. `first` is an example. */
interface Kind {
  first: ChangedRow;
  rows: ChangedRow[];
}

/** A check from before evidence was kept has only the rows of its summary. */
export function rowsOf({ rows, changes }: ShownCheck): ChangedRow[] {
  return rows ?? changes?.rows ?? [];
}

export function changedRows(review: Review, check: ShownCheck): Html | false {
  const kinds = kindsOf(rowsOf(check));
  const rows = kinds.flatMap((kind) => kind.rows);
  if (rows.length === 0) return false;
  const number = review.evidence.checks.indexOf(check) + 1;
  const total = check.changes?.tables.reduce((sum, table) => sum + table.inserted + table.updated + table.deleted, 0);
  const missing = check.not_kept ?? (total ?? rows.length) - rows.length;
  const shown =
    review.query.check === number
      ? allRows(review, rows)
      : html`${rowList(rows.slice(0, ROWS_AT_FIRST))}
        ${rows.length > ROWS_AT_FIRST && html`<p><a href="${reviewPath(review, { check: number })}">Show all ${count(rows.length, 'row')}</a></p>`}`;
  return html`${rows.length > kinds.length && kindList(kinds)}${shown}${missing > 0 && html`<p class="notice fair">${count(missing, 'more row')} changed, beyond what is kept.</p>`}`;
}

/** Unexpected kinds first, and then rare ones, so that a thousand like rows do not hide the odd one. */
function kindsOf(rows: ChangedRow[]): Kind[] {
  const kinds = new Map<string, Kind>();
  for (const row of rows) {
    const id = JSON.stringify([row.table, row.change, row.columns, row.expected]);
    const kind = kinds.get(id) ?? { first: row, rows: [] };
    kind.rows.push(row);
    kinds.set(id, kind);
  }
  return [...kinds.values()].sort(
    (a, b) => Number(a.first.expected) - Number(b.first.expected) || a.rows.length - b.rows.length,
  );
}

function kindList(kinds: Kind[]): Html {
  const items = kinds.slice(0, KINDS_SHOWN).map(
    ({ first, rows }) =>
      html`<li><b>${count(rows.length, 'row')}</b> of <code>${spellOut(first.table)}</code> ${changeOf(first)}
        ${first.columns.length > 0 && html`in <code>${spellOut(first.columns.join(', '))}</code>`} ${!first.expected && badge('not expected', 'bad')}</li>`,
  );
  const more = kinds.length - items.length;
  return html`<ul aria-label="Kinds of change">${items}${more > 0 && html`<li>and ${count(more, 'more kind')}</li>`}</ul>`;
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
    const whole = html`${before}${before && after && ' → '}${after}${!before && !after && html`<i>not kept</i>`}`;
    return html`<dt>${spellOut(name)}</dt><dd>${editsOf(old[name], now[name]) ?? whole}</dd>`;
  });
}

/** A long text once, with the words that differ marked. */
function editsOf(old: string | null | undefined, now: string | null | undefined): Html[] | undefined {
  if (!old || !now || Math.min(old.length, now.length) < LONG_VALUE) return undefined;
  return diffWordsWithSpace(old, now, { maxEditLength: MAX_EDITS })?.map(({ value, added, removed }) => {
    if (added) return html`<ins>${spellOut(value)}</ins>`;
    return removed ? html`<del>${spellOut(value)}</del>` : folded([...value]);
  });
}

function folded(characters: string[]): Html {
  const part = (start: number, end?: number): string => spellOut(characters.slice(start, end).join(''));
  if (characters.length < LONG_VALUE) return html`${part(0)}`;
  const summary = `… ${characters.length - 2 * CONTEXT_LENGTH} unchanged characters …`;
  return html`${part(0, CONTEXT_LENGTH)}<details><summary>${summary}</summary>${part(CONTEXT_LENGTH, -CONTEXT_LENGTH)}</details>${part(-CONTEXT_LENGTH)}`;
}

/** NULL and the empty text look unlike any text. */
function shownValue(value: string | null | undefined): Html | string {
  return value ? spellOut(value) : html`<i>${value === '' ? 'empty' : 'NULL'}</i>`;
}
