import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, inject, test } from 'vitest';
import { migrate } from '../../../store/migrate.ts';
import { PROJECT } from '../../support/cli.ts';
import { startOldPostgres } from '../../support/old-postgres.ts';
import { unique } from '../../support/product.ts';
import { expectOnlyUsersTables } from '../../support/reader-cases.ts';
import { addRoles, counting, openSource, run, urlWith } from '../../support/source.ts';
import { testSource } from '../../support/source-cases.ts';

const MANUAL = readFileSync(`${PROJECT}docs/database-checks.md`, 'utf8');
const [READER, REVOKE, EXTENSIONS, BYPASS, POLICY] = [...MANUAL.matchAll(/```sql\n(.*?)```/gs)].map(([, sql]) => sql);
const EMIT = counting(`select count(pg_logical_emit_message(true, 'a', 'b'))`, { min: 1 });
const SEES_ONE = { status: 'fail', observed: '1' };

const servers = [
  { major: 14, ...(await addRoles((await startOldPostgres(14)).url)) },
  { major: 15, ...(await addRoles((await startOldPostgres(15)).url)) },
  { major: 18, ...(await addRoles(inject('backends').postgresUrl)) },
];

/** A database with one row, where the superuser or the owner has set up a reader as the manual says. */
async function followManual(url, who) {
  const [database, owner, reader] = [unique('app'), unique('owner'), unique('reader')];
  await run(url, `create role ${owner} login createrole password 'secret'`);
  await run(url, `create database ${database} owner ${owner}`);
  const as = (username) => urlWith(url, { pathname: database, ...(username && { username, password: 'secret' }) });
  const follow = (sql) =>
    run(
      as(who === 'owner' && owner),
      sql.replaceAll('countersign_reader', reader).replaceAll('app_owner', owner).replace('…', 'secret'),
    );
  // As on a hardened server, where the grant of usage is not a formality.
  await run(as(), `alter schema public owner to ${owner}; revoke all on schema public from public`);
  await run(as(owner), 'create table documents as select 1 as id');
  await follow(READER);
  return { ...openSource(as(reader)), readerUrl: as(reader), follow, change: (sql) => run(as(owner), sql) };
}

describe.each(servers)('Postgres $major', (server) => {
  testSource(server, server.major);

  test.each([
    ['superuser', BYPASS],
    ['owner', POLICY],
  ])("the manual's reader, set up by the %s, sees old tables, new ones and all rows", async (who, remedy) => {
    const { check, doctor, follow, change } = await followManual(server.url, who);
    await change('create table later as select 1 as id');
    expect(await check(counting('select count(*) from documents, later'))).toEqual(SEES_ONE);
    expect(await doctor()).toMatchObject({ ok: true });

    await change('alter table documents enable row level security');
    expect(await doctor()).toMatchObject({ ok: false });
    await follow(remedy);
    expect(await check(counting('select count(*) from documents'))).toEqual(SEES_ONE);
    expect(await doctor()).toMatchObject({ ok: true });
  });

  test("the manual's grants for extensions let the reader compare citext", async () => {
    const { check, follow, change, readerUrl } = await followManual(server.url, 'superuser');
    await change(`create schema extensions; create extension citext schema extensions;
      create table people as select 'A'::extensions.citext as name`);
    const named = counting(`select count(*) from people where name = 'a'`);
    expect(await check(named)).toMatchObject({ status: 'error' });
    await follow(EXTENSIONS);
    const { check: checkAgain } = openSource(readerUrl);
    expect(await checkAgain(named)).toEqual(SEES_ONE);
  });

  test("the manual's revoke works for a superuser, twice", async () => {
    const { check, follow } = await followManual(server.url, 'superuser');
    expect(await check(EMIT)).toMatchObject({ status: 'pass' });
    await follow(REVOKE);
    await follow(REVOKE);
    expect(await check(EMIT)).toMatchObject({ status: 'error' });
  });

  test("the manual's revoke tells an owner that nothing was revoked", async () => {
    const { follow } = await followManual(server.url, 'owner');
    await expect(follow(REVOKE)).rejects.toThrow('Nothing was revoked');
  });
});

test("Compose's script makes a reader that sees every row, and brings an older volume's up to date", async () => {
  const { url } = servers[2];
  const database = urlWith(url, { pathname: unique('compose') });
  await run(url, `create database ${new URL(database).pathname.slice(1)} owner ${servers[2].owner}`);
  const script = ['-v', 'ON_ERROR_STOP=1', '-f', `${PROJECT}deploy/postgres-init.sql`, database];
  const initialise = () => execa(inject('backends').psql, script, { env: { READER_PASSWORD: 'secret' } });
  const { check } = openSource(urlWith(database, { username: 'countersign_reader', password: 'secret' }));
  await run(database, 'create table documents as select 1 as id; alter table documents enable row level security');

  await initialise();
  expect(await check(counting('select count(*) from documents'))).toEqual(SEES_ONE);
  expect(await check(EMIT)).toMatchObject({ status: 'error' });
  await run(url, 'alter role countersign_reader nobypassrls; grant pg_read_all_data to countersign_reader');
  await initialise();
  await migrate(database);
  await expectOnlyUsersTables(check, (sql) => run(database, `set role ${servers[2].owner}; ${sql}`));
  expect(await check(counting('select count(*) from documents'))).toEqual(SEES_ONE);
});
