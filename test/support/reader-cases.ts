import { expect } from 'vitest';
import { counting } from './source.ts';

/** `check` runs a criterion on a database that has a ledger, and `change` runs SQL there as a user. */
export async function expectOnlyUsersTables(check, change) {
  const rowsOf = (table) => check(counting(`select count(*) from ${table}`, { min: 0 }));
  for (const table of ['pg_authid', 'pg_shadow', 'countersign.tasks', 'countersign.requests', 'countersign.tokens']) {
    expect(await rowsOf(table), table).toMatchObject({ status: 'error', observed: expect.stringContaining('denied') });
  }
  expect(await rowsOf(`pg_stats where schemaname = 'countersign'`)).toMatchObject({ observed: '0' });

  await change(`create schema later create table orders (id serial);
    create view later.recent as table later.orders; select 1 as id into later.copied;
    create materialized view later.totals as select 1`);
  const theirs = ['orders', 'orders_id_seq', 'recent', 'copied', 'totals'].map((name) => `later.${name}`);
  const views = ['agent_tasks', 'agent_task_verifications', 'health'].map((name) => `countersign.${name}`);
  for (const table of [...theirs, ...views]) expect(await rowsOf(table), table).toMatchObject({ status: 'pass' });
}
