import { html } from 'hono/html';
import type { TwoWayPage } from '../../core/contract/responses.ts';
import type { Html, Visit } from './layout.ts';

type Cursors = Omit<TwoWayPage<unknown>, 'items'>;

export interface PageWindow extends Cursors {
  offset: number;
  limit: number;
  total: number;
}

/** The page of a list of known length that was asked for. If the list has shrunk, its last page. */
export function windowOf({ query }: Visit, total: number, limit: number): PageWindow {
  const asked = /^\d+$/.test(query.cursor ?? '') ? Number(query.cursor) : 0;
  const offset = asked < total ? asked : Math.max(0, Math.ceil(total / limit) - 1) * limit;
  return {
    offset,
    limit,
    total,
    previous_cursor: offset > 0 ? `${Math.max(0, offset - limit)}` : null,
    next_cursor: offset + limit < total ? `${offset + limit}` : null,
  };
}

export function itemsIn<Item>({ offset, limit }: PageWindow, items: Item[]): Item[] {
  return items.slice(offset, offset + limit);
}

/** Keeps the page's other parameters. */
export function pager({ viewer }: Visit, page: Cursors | PageWindow): Html | false {
  const { previous_cursor: previous, next_cursor: next } = page;
  const { pathname, searchParams } = new URL(`http://dashboard${viewer.at}`);
  const link = (rel: string, cursor: string | null, text: string): Html => {
    if (cursor === null) searchParams.delete('cursor');
    else searchParams.set('cursor', cursor);
    return html`<a rel="${rel}" href="${pathname}?${searchParams.toString()}">${text}</a>`;
  };
  const range =
    'total' in page && `${page.offset + 1} to ${Math.min(page.offset + page.limit, page.total)} of ${page.total}`;
  return (
    Boolean(previous || next) &&
    html`<p class="pager">${previous && [link('first', null, 'First page'), link('prev', previous, 'Previous page')]}
      ${next && link('next', next, 'Next page')} <span class="muted">${range}</span></p>`
  );
}
