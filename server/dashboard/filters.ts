import { html } from 'hono/html';
import { CountersignError } from '../../core/errors.ts';
import type { Html, View, Visit } from './layout.ts';

/** A page with a form of filters. If `results` refuses a filter, the page says why and keeps what was typed. */
export async function filteredView(
  { viewer }: Visit,
  { title, heading = title, filters }: { title: string; heading?: string; filters: Html[] },
  results: () => Promise<Html>,
): Promise<View> {
  const head = html`<h1>${heading}</h1>
    <form class="filters" role="search" action="${viewer.at.split('?')[0]}">${filters}<button>Filter</button></form>`;
  try {
    return { title, body: html`${head}${await results()}` };
  } catch (error) {
    if (!(error instanceof CountersignError) || !['invalid', 'too_large'].includes(error.code)) throw error;
    return { title, body: html`${head}<p class="notice bad" role="alert">${error.message}</p>`, code: error.code };
  }
}

export function textFilter({ query }: Visit, name: string, label: string, list?: string): Html {
  return html`<label>${label} <input name="${name}" value="${query[name]}" ${list && html`list="${list}"`}></label>`;
}

export function selectFilter({ query }: Visit, name: string, label: string, values: readonly string[]): Html {
  const options = values.map(
    (value) =>
      html`<option value="${value}" ${value === query[name] && 'selected'}>${value.replace('_', ' ').replace(',', ' or ')}</option>`,
  );
  return html`<label>${label} <select name="${name}"><option value="">any</option>${options}</select></label>`;
}
