// The fields of forms: filters, and what a form carries unseen.
import { html } from 'hono/html';
import type { Html, Visit } from './layout.ts';

/** The id of the list that `agentList` puts on a page. */
export const AGENT_LIST = 'known-agents';

export function agentList(names: string[]): Html {
  return html`<datalist id="${AGENT_LIST}">${names.map((name) => html`<option value="${name}"></option>`)}</datalist>`;
}

export function hiddenFields(fields: Record<string, string | number | undefined>): Html {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return html`${given.map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`)}`;
}

export function filterForm(action: string, filters: Html[]): Html {
  return html`<form class="filters" role="search" action="${action}">${filters}<button>Filter</button></form>`;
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
