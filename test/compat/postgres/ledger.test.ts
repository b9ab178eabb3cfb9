import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { describe, expect, inject, test } from 'vitest';
import { withClient } from '../../../cli/dev/postgres.ts';
import { DEFINITIONS_NAME, migrate } from '../../../store/migrate.ts';
import { countersign } from '../../support/cli.ts';
import { startOldPostgres } from '../../support/old-postgres.ts';
import { startPgBouncer } from '../../support/pgbouncer.ts';
import { createDatabase, says, startProduct, unique } from '../../support/product.ts';
import { ask, psql } from '../../support/psql.ts';

const numbered = readdirSync(new URL('../../../schema', import.meta.url)).filter((file) => file.endsWith('.sql'));
const MIGRATIONS = [...numbered.map((file) => file.replace('.sql', '')), DEFINITIONS_NAME];
const run = (url, sql) => withClient(url, (db) => db.query(sql));
const changed = (url, parts) => Object.assign(new URL(url), parts).href;

const postgres = await startOldPostgres(14, { pgvector: true, tls: true });
const unusual = await startOldPostgres(14, {
  pgvector: true,
  settings: {
    datestyle: 'SQL, DMY',
    timezone: 'Europe/Paris',
    default_transaction_isolation: 'serializable',
  },
});
const OWNER = { username: 'ledger_owner', password: 'secret' };
for (const { url } of [postgres, unusual])
  await run(url, `create role ${OWNER.username} login password '${OWNER.password}'`);
const pooler = await startPgBouncer(changed(postgres.url, OWNER), { tls: postgres });
const unusualPooler = await startPgBouncer(changed(unusual.url, OWNER));

const overTls = (url) =>
  changed(url, { hostname: 'localhost', search: `sslmode=require&sslrootcert=${postgres.certificate}` });
const direct = (database) => changed(database, OWNER);
const pooled = (database) => overTls(changed(pooler.url, { pathname: new URL(database).pathname }));

const IN_PUBLIC = 'create extension vector';
const IN_EXTENSIONS = `create schema extensions; create extension vector schema extensions; grant usage on schema extensions to ${OWNER.username}`;

/** As the manual says: a superuser makes the database and the extension, and an ordinary role owns the database. */
async function prepare(server, sql) {
  const database = await createDatabase(server.url);
  const name = new URL(database).pathname.slice(1);
  await run(database, `alter database ${name} owner to ${OWNER.username}; ${sql.replace('{name}', name)}`);
  return database;
}

describe.each([
  ['Postgres 14', postgres, IN_PUBLIC, direct],
  [
    'Postgres 14 over TLS, with pgvector in "extensions" and on the search path',
    postgres,
    `${IN_EXTENSIONS}; alter database {name} set search_path = "$user", public, extensions`,
    (database) => overTls(direct(database)),
  ],
  ['PgBouncer over TLS, with pgvector in "extensions" and off the search path', postgres, IN_EXTENSIONS, pooled],
  [
    'PgBouncer and a server with its own style of date, time zone and level of isolation',
    unusual,
    IN_PUBLIC,
    (database) => changed(unusualPooler.url, { pathname: new URL(database).pathname }),
  ],
])('the ledger on %s', (_, server, sql, urlOf) =>
  describe('as its owner', async () => {
    const database = await prepare(server, sql);
    const { operator, ada, bob, create } = await startProduct({
      database,
      configure: () => ({ DATABASE_URL: urlOf(database) }),
    });

    test('verifies, rejects, sweeps and searches', async () => {
      const ids = await Promise.all(Array.from({ length: 8 }, () => create()));
      const verdicts = ids.map(async (id) => {
        const { claim_id } = await ada.claim(id);
        return (await ada.complete(id, { result: 'alpha beta', claim_id })).state;
      });
      expect(await Promise.all(verdicts)).toEqual(ids.map(() => 'verified'));
      const id = await create({ title: 'Renew the certificate', criteria: [says('renewed')] });
      const rejected = await bob.complete(id, { result: 'The certificate authority is down 🙁' });
      expect(rejected).toMatchObject({ state: 'rejected' });
      expect(Math.abs(Date.parse(rejected.created_at) - Date.now())).toBeLessThan(30 * 60_000);

      expect(await operator.sweep()).toMatchObject({ verified: true, memory: { cause: null } });
      await expect.poll(async () => (await operator.audit()).memory).toMatchObject({ submissions: 9, missing: 0 });
      expect((await operator.search('certificate authority')).items[0]).toMatchObject({ task_id: id });
      await expect.poll(async () => (await operator.doctor()).checks.filter(({ ok }) => !ok)).toEqual([]);
    });

    test('serves agents in SQL, and a task table that has been cut over', async () => {
      const sql = (script) => psql(direct(database), script);
      await sql('create table agent_tasks (id int primary key, agent_name text, status text, last_result text)');
      await sql(`select countersign.cut_over('agent_tasks')`);
      await create({ id: 80 });
      const shown = () => expect.poll(() => sql('select status from agent_tasks'));
      await shown().toBe('pending');
      await sql(`update agent_tasks set status = 'in_progress', agent_name = 'cy'`);
      await sql(`update agent_tasks set status = 'done', last_result = 'nothing'`);
      await shown().toBe('pending');
      const printed = await sql(`
        set default_transaction_isolation = 'read committed';
        ${ask(`claim(countersign.current_task(80), 'cy')`)}
        select count(*) from countersign.feedback(80);
        select countersign.complete_task('80.fix-1', 'alpha beta', 'cy') \\gset
        select verification_status from countersign.wait_for_verdict(80)`);
      expect(printed).toBe('80.fix-1\n2\nverified');
      await shown().toBe('done');
    });
  }),
);

describe('a ledger of 0.2.0 whose pgvector has since moved to "extensions"', async () => {
  const database = await createDatabase();
  const dump = fileURLToPath(new URL('../versions/0.2.0/database.sql', import.meta.url));
  await execa(inject('backends').psql, [database, '--set', 'ON_ERROR_STOP=1', '--file', dump]);
  await run(database, 'create schema extensions; alter extension vector set schema extensions');
  const { operator, ada, create } = await startProduct({ database });

  test('is migrated, and embeds and searches', async () => {
    const id = await create({ title: 'Renew the certificate' });
    await ada.complete(id, { result: 'alpha beta' });
    await expect.poll(async () => (await operator.search('certificate')).items[0]?.task_id).toBe(id);
  });
});

describe('migrate behind PgBouncer', () => {
  const locks = async (database) =>
    (
      await run(
        database,
        `select from pg_locks l join pg_database d on d.oid = l.database where locktype = 'advisory' and datname = current_database()`,
      )
    ).rowCount;

  test('applies each migration once when several start together, and leaves no lock or setting', async () => {
    const database = await prepare(postgres, IN_EXTENSIONS);
    const applied = await Promise.all(Array.from({ length: 6 }, () => migrate(pooled(database))));
    expect(applied.flat()).toEqual(MIGRATIONS);
    expect(await migrate(pooled(database))).toEqual([]);
    expect(await locks(database)).toBe(0);
    const url = pooled(database).replace('require', 'verify-full');
    for (let session = 0; session < 6; session++) {
      expect((await run(url, 'show search_path')).rows).toEqual([{ search_path: '"$user", public' }]);
    }
  });

  test('leaves no lock when it fails', async () => {
    const database = await prepare(
      postgres,
      `${IN_PUBLIC}; create schema countersign authorization ${OWNER.username} create table counters ()`,
    );
    await expect(migrate(pooled(database))).rejects.toThrow('"counters" already exists');
    expect(await locks(database)).toBe(0);
  });

  test('does not wait for a lock that 0.2.0 left', async () => {
    const { PG_MIGRATE_LOCK_ID } = await import('node-pg-migrate');
    const database = await prepare(postgres, IN_PUBLIC);
    await run(pooled(database).replace('require', 'verify-full'), `select pg_advisory_lock(${PG_MIGRATE_LOCK_ID})`);
    expect(await migrate(pooled(database))).toEqual(MIGRATIONS);
  });
});

describe('a private certificate', async () => {
  const database = direct(await prepare(postgres, IN_PUBLIC));
  const ca = `sslrootcert=${postgres.certificate}`;
  const env = (search) => ({
    DATABASE_URL: `${database}?${search}`,
    TEMPORAL_ADDRESS: inject('backends').temporalAddress,
    COUNTERSIGN_TASK_QUEUE: unique('queue'),
  });

  test.each([['migrate'], ['worker'], ['token', 'bootstrap', 'admin']])(
    '%s says in one line what to set',
    async (...command) =>
      expect(await countersign(command, { env: env('sslmode=require') })).toMatchObject({
        exitCode: 3,
        stderr: expect.stringMatching(/^error: .*DATABASE_URL.*not trusted.*sslrootcert=.*sslmode=no-verify.*$/),
      }),
  );

  test('for another name is refused, with what to set', async () =>
    expect((await countersign(['migrate'], { env: env(`sslmode=require&${ca}`) })).stderr).toMatch(
      /^error: .*another host.*sslmode=verify-ca&uselibpqcompat=true.*$/,
    ));

  test.each(['sslmode=no-verify', 'sslmode=require&uselibpqcompat=true', 'sslmode=verify-ca&uselibpqcompat=true&{ca}'])(
    'is taken with %s',
    async (search) =>
      expect(await countersign(['migrate'], { env: env(search.replace('{ca}', ca)) })).toMatchObject({
        exitCode: 0,
        stderr: '',
      }),
  );

  test("doctor says what to set for a source's", async () => {
    const source = { COUNTERSIGN_SOURCE_CRM: `${database}?sslmode=require` };
    const { stdout, stderr } = await countersign(['doctor'], { env: { ...env('sslmode=no-verify'), ...source } });
    expect([stdout, stderr]).toEqual([expect.stringMatching(/source crm: .*not trusted.*sslrootcert=/), '']);
  });
});

describe('migrate refuses, with the cause', () => {
  const refusalOf = async (DATABASE_URL) =>
    (await countersign(['migrate'], { env: { DATABASE_URL, TEMPORAL_ADDRESS: inject('backends').temporalAddress } }))
      .stderr;

  test('Postgres 13, and no pgvector', async ({ onTestFinished }) => {
    const { url } = await startOldPostgres(13, { cleanUp: onTestFinished });
    expect(await refusalOf(url)).toMatch(/^error: .*Postgres 14 or later, and this is 13\..*needs pgvector.*$/);
  });

  test('pgvector 0.7', async ({ onTestFinished }) => {
    const { url } = await startOldPostgres(16, { pgvector: '0.7.4', cleanUp: onTestFinished });
    expect(await refusalOf(url)).toMatch(/^error: .*pgvector 0\.8 or later, and this is 0\.7\.4.*$/);
  });

  test("a role that may not use pgvector's schema", async () => {
    const database = await prepare(postgres, 'create schema extensions; create extension vector schema extensions');
    expect(await refusalOf(direct(database))).toContain(`grant usage on schema extensions to ${OWNER.username}`);
  });

  test('a role that does not own the database, or the schema', async () => {
    const database = await createDatabase(postgres.url);
    await run(database, IN_PUBLIC);
    expect(await refusalOf(direct(database))).toMatch(/^error: .*permission denied for database.*$/);
    await run(database, 'create schema countersign');
    expect(await refusalOf(direct(database))).toMatch(/^error: .*permission denied.*has to own the schema.*$/);
    await run(database, `grant usage on schema countersign to ${OWNER.username}`);
    await run(database, `grant create on database ${new URL(database).pathname.slice(1)} to ${OWNER.username}`);
    expect(await refusalOf(direct(database))).toMatch(/^error: .*permission denied for schema.*$/);
  });
});
