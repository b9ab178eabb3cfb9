import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { BUILT_IN } from '../../criteria/registry.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { track } from '../../operations/journal/track.ts';
import { openSources } from '../../runtime/sources/pools.ts';
import { unique } from './product.ts';
import { openSource, run, urlWith } from './source.ts';

export const changes = (expect, rest = {}) => ({ type: 'sql_changes', expect, ...rest });

export const CUSTOMERS = `
  create table customers (id int primary key, owner text, email text, updated_at timestamptz);
  insert into customers select n, case when n <= 2 then 'nadia' else 'omar' end, n || '@example.com' from generate_series(1, 5) n;
  create table emails (id int generated always as identity primary key, customer_id int references customers on delete cascade, body text);`;

/** Three login roles, none of them a superuser, on the server whose superuser `url` is. */
export async function addJournalRoles(url) {
  const roles = { owner: unique('owner'), agent: unique('agent'), reader: unique('reader') };
  for (const role of Object.values(roles)) await run(url, `create role ${role} login password 'secret'`);
  return { url, roles };
}

/**
 * A new database whose owner has run `setUp` and tracked `tables`. `owner`, `agent` and `superuser` run SQL as that
 * role, with $owner, $agent and $reader filled in. `readerAt` may lead the reader through a pooler, or to a replica.
 */
export async function createTrackedSource(
  { url, roles, readerAt = {} },
  setUp = CUSTOMERS,
  tables = ['customers', 'emails'],
) {
  const database = unique('source');
  await run(url, `create database ${database} owner ${roles.owner}`);
  const urlOf = (role) => urlWith(url, { pathname: database, ...(role && { username: role, password: 'secret' }) });
  const as = (role) => (sql) =>
    run(
      urlOf(role),
      sql.replace(/\$(owner|agent|reader)/g, (_, name) => roles[name]),
    );
  const [owner, agent, reader, superuser] = [as(roles.owner), as(roles.agent), as(roles.reader), as()];
  await owner(`
    alter default privileges grant usage on schemas to $reader, $agent;
    alter default privileges grant select on tables to $reader;
    alter default privileges grant all on tables to $agent;
    ${setUp}`);
  const trackAsOwner = (request) => track(urlOf(roles.owner), { tables: [], ...request });
  if (tables.length > 0) await trackAsOwner({ tables });

  const readerUrl = urlWith(urlOf(roles.reader), readerAt);
  const sources = openSources({ COUNTERSIGN_SOURCE_DEFAULT: readerUrl }, readerUrl, pino({ level: 'silent' }));
  onTestFinished(() => sources.close());
  const values = { task_id: 'task', started_at: '2030-01-01' };
  const query = queryFunction(sources, { values, timeoutMs: 60_000 });
  const check = (criterion, before, ledger = () => ({ periods: [], now: Date.now() })) =>
    BUILT_IN.check(
      BUILT_IN.parse([criterion])[0],
      { query, keepsEvidence: true, claimPeriods: async (labels) => ledger(labels) },
      before,
    );
  const { warnings, doctor } = openSource(readerUrl);

  /** Takes the baseline, and returns a function that checks a criterion against it. */
  async function claim(atClaim = changes([])) {
    const { snapshot, observed } = await check(atClaim);
    if (!snapshot) throw new Error(observed);
    return (criterion = atClaim, ledger = undefined) => check(criterion, snapshot, ledger);
  }
  return { owner, agent, reader, superuser, urlOf, track: trackAsOwner, check, claim, warnings, doctor };
}
