import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { withClient } from '../../cli/dev/postgres.ts';
import { timeoutMs } from '../../core/task/criteria.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { validateCriteria } from '../../operations/checks/validation.ts';
import { checkSource } from '../../operations/health/sources.ts';
import { openSources } from '../../runtime/sources/pools.ts';
import { unique } from './product.ts';

const VARIABLE = 'COUNTERSIGN_SOURCE_DEFAULT';

export const urlWith = (url, parts) => Object.assign(new URL(url), parts).href;
export const run = (url, sql) => withClient(url, (client) => client.query(sql));
export const counting = (query, rest = { max: 0 }) => ({ type: 'sql_count', query, ...rest });
export const unchanged = (query) => ({ type: 'sql_unchanged', query });

/** The product's checkers, creation warnings and `doctor` probe on one source, until the test ends. */
export function openSource(url) {
  const sourceUrls = { [VARIABLE]: url };
  const sources = openSources(sourceUrls, url, pino({ level: 'silent' }));
  onTestFinished(() => sources.close());
  const services = () => ({ sources, settings: { sourceUrls }, criteria: BUILT_IN });
  const values = { task_id: 'task', started_at: '2030-01-01' };
  const contextFor = (criterion) => ({
    query: queryFunction(sources, { values, timeoutMs: timeoutMs(BUILT_IN.withTraits(criterion)) }),
  });
  return {
    /** With no `before`, this takes the baseline. */
    check: (criterion, before = undefined) => BUILT_IN.check(criterion, contextFor(criterion), before),
    warnings: async (criterion) => (await validateCriteria(services(), 'task', [criterion])).warnings,
    doctor: () => checkSource(services(), VARIABLE),
  };
}

/** A reader and an owner of tables on the server whose superuser `url` is. `readerUrl` may be led through a pooler. */
export async function addRoles(url) {
  const [reader, owner] = [unique('reader'), unique('owner')];
  await run(url, `create role ${reader} login password 'secret'; create role ${owner}`);
  return { url, reader, owner, readerUrl: urlWith(url, { username: reader, password: 'secret' }) };
}

/**
 * A new database where the reader may select from `documents`: 40 rows of two tenants, none with an embedding.
 * `change` runs SQL as the owner, or after "reset role" as the superuser, with $reader, $owner and $database filled in.
 */
export async function createSource({ url, reader, owner, readerUrl }, setUp = '', search = '') {
  const database = unique('source');
  await run(url, `create database ${database} owner ${owner}`);
  const names = { reader, owner, database };
  const change = (sql) =>
    run(
      urlWith(url, { pathname: database }),
      `set role ${owner}; ${sql.replace(/\$(reader|owner|database)/g, (_, name) => names[name])}`,
    );
  await change(`
    alter default privileges grant select on tables to $reader;
    create table documents as select n as id, n % 2 as tenant, null::text as embedding from generate_series(1, 40) n;
    ${setUp}`);
  const sourceUrl = urlWith(readerUrl, { pathname: database, search });
  return { ...openSource(sourceUrl), change, sourceUrl };
}
