import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { choosePort } from '../../../cli/dev/ports.ts';
import { withClient } from '../../../cli/dev/postgres.ts';
import { cached } from '../../../scripts/cache.ts';
import { PROJECT } from '../../support/cli.ts';
import { serverFolder, UNPRIVILEGED } from '../../support/old-postgres.ts';
import { startPgBouncer } from '../../support/pgbouncer.ts';
import { addRoles, counting, createSource, openSource, run, urlWith } from '../../support/source.ts';
import { testSource } from '../../support/source-cases.ts';
import { addJournalRoles, createTrackedSource } from '../../support/tracked-source.ts';

/** conda-forge's Postgres has no translations, so these tests need Debian's packages `postgresql-15` and `locales`. */
const DEBIAN_BIN = '/usr/lib/postgresql/15/bin';
const LOCALES = ['fr_FR', 'de_DE', 'es_ES'];
const ALL = counting('select count(*) from documents', { min: 0 });

const LOCPATH = await cached('source-locales', async (folder) => {
  for (const name of LOCALES) await execa('localedef', ['-i', name, '-f', 'UTF-8', join(folder, `${name}.UTF-8`)]);
});

/** A French-speaking server, whose data folder `program` makes. */
async function startFrench(program, args) {
  const folder = await serverFolder();
  const options = { ...UNPRIVILEGED, cwd: folder, extendEnv: false, env: { LOCPATH } };
  const port = await choosePort('postgres', {});
  const settings = `-p ${port} -h 127.0.0.1 -k '' -c fsync=off -c lc_messages=fr_FR.UTF-8`;
  const control = (action) =>
    execa(join(DEBIAN_BIN, 'pg_ctl'), [action, '-D', 'data', '-l', 'log', '-o', settings], options);
  await execa(join(DEBIAN_BIN, program), ['-D', 'data', '--no-sync', ...args], options);
  await control('start');
  afterAll(async () => {
    await control('stop');
    await rm(folder, { recursive: true });
  });
  return { url: `postgres://postgres@127.0.0.1:${port}/postgres`, port, control };
}

const primary = await startFrench('initdb', ['--username=postgres', '--encoding=UTF8', '--locale=C']);
const french = await addRoles(primary.url);
const replica = await startFrench('pg_basebackup', ['-d', primary.url, '--write-recovery-conf', '--checkpoint=fast']);
const direct = await addRoles(inject('backends').postgresUrl);
const pooler = await startPgBouncer(direct.readerUrl, { settings: { server_idle_timeout: 2 } });
const pooled = { ...direct, readerUrl: pooler.url };

/** Starts a query that would run for long, and returns once it does. */
async function startSlowQuery(server) {
  const source = await createSource(server);
  const outcome = source.check(counting('select count(*) from pg_sleep(60)')).catch((error) => error);
  const sleepers = `from pg_stat_activity where usename = '${server.reader}' and wait_event = 'PgSleep'`;
  await expect.poll(async () => (await run(server.url, `select ${sleepers}`)).rowCount).toBe(1);
  return { ...source, outcome, sleepers };
}

test('on a replica, sql_changes counts a transaction that was open on the primary at the claim', async () => {
  const server = { ...(await addJournalRoles(primary.url)), readerAt: { port: replica.port } };
  const { agent, claim, check, urlOf } = await createTrackedSource(server);
  await withClient(urlOf(), async (open) => {
    await open.query('begin; delete from customers where id = 1');
    await agent('delete from customers where id = 2');
    await expect.poll(() => check(counting('select count(*) from customers'))).toMatchObject({ observed: '4' });
    const checkChanges = await claim();
    expect(await checkChanges()).toMatchObject({ status: 'pass' });
    await open.query('commit');
    await expect.poll(checkChanges).toMatchObject({ status: 'fail', changes: { rows: [{ key: { id: '1' } }] } });
  });
});

test('a replica is an error while it lags or is cut off, and is waited for when it is about to catch up', async () => {
  const { sourceUrl, change } = await createSource(french);
  const { check } = openSource(urlWith(sourceUrl, { port: replica.port }));
  await expect.poll(() => check(ALL)).toMatchObject({ observed: '40' });

  await run(replica.url, 'select pg_wal_replay_pause()');
  const ask = async (url, what) => (await run(url, `select ${what} as answer`)).rows[0].answer;
  await expect.poll(() => ask(replica.url, 'pg_get_wal_replay_pause_state()')).toBe('paused');
  await change('delete from documents where id > 10');
  const written = await ask(primary.url, 'pg_current_wal_flush_lsn()');
  await expect.poll(() => ask(replica.url, `pg_last_wal_receive_lsn() >= '${written}'`)).toBe(true);
  await expect(check({ ...ALL, timeout: '1s' })).rejects.toThrow('behind its primary');
  const [found] = await Promise.all([check(ALL), run(replica.url, 'select pg_sleep(0.3), pg_wal_replay_resume()')]);
  expect(found).toMatchObject({ observed: '10' });

  await run(replica.url, `alter system set primary_conninfo = ''`);
  await run(replica.url, 'select pg_reload_conf()');
  await expect.poll(() => check({ ...ALL, timeout: '1s' }).catch(String)).toMatch('not connected to its primary');
});

describe('a server that speaks French', () => {
  testSource(french, 15);

  test.each([
    ['fr_FR', "la relation « unmade » n'existe pas"],
    ['de_DE', 'Relation »unmade« existiert nicht'],
    ['es_ES', 'no existe la relación «unmade»'],
  ])('or %s tells a missing table from one out of sight', async (locale, observed) => {
    const { check } = await createSource(
      french,
      `create schema app; alter table documents set schema app;
       reset role; alter database $database set lc_messages = '${locale}.UTF-8'`,
    );
    expect(await check(counting('select count(*) from unmade'))).toEqual({ status: 'fail', observed });
    expect(await check(ALL)).toMatchObject({ status: 'error', observed: expect.stringContaining('app.documents') });
  });

  // A checker throws what is worth trying again at once.
  test('and restarts in mid-query is tried again', async () => {
    const { check, outcome } = await startSlowQuery(french);
    await primary.control('restart');
    expect(await outcome).toBeInstanceOf(Error);
    expect(await check(ALL)).toMatchObject({ status: 'pass' });
  });
});

describe('behind PgBouncer in transaction mode', () => {
  testSource(pooled, 18);

  test('a session that ends in mid-query is tried again', async () => {
    const { check, outcome, sleepers } = await startSlowQuery(pooled);
    await run(pooled.url, `select pg_terminate_backend(pid) ${sleepers}`);
    expect(await outcome).toBeInstanceOf(Error);
    expect(await check(ALL)).toMatchObject({ status: 'pass' });
  });

  test("PgBouncer's own fault is tried again, and not taken for a malformed query", async () => {
    const { sourceUrl } = await createSource(direct);
    const settings = { default_pool_size: 1, query_wait_timeout: 1 };
    const { url } = await startPgBouncer(sourceUrl, { settings, cleanUp: onTestFinished });
    await withClient(url, async (neighbour) => {
      await neighbour.query('begin');
      await expect(openSource(url).check(ALL)).rejects.toThrow('query_wait_timeout');
    });
  });
});

test('a paused worker holds no lock for long, and takes the answer that came meanwhile', async () => {
  const { sourceUrl } = await createSource(direct);
  const url = urlWith(direct.url, { pathname: new URL(sourceUrl).pathname });
  const locks = async (which) =>
    (
      await run(
        url,
        `select from pg_locks join pg_stat_activity using (pid) where usename = '${direct.reader}' and datname = current_database() and ${which}`,
      )
    ).rowCount;
  const script = `
    import { openSources } from './runtime/sources/pools.ts';
    const sources = openSources({ COUNTERSIGN_SOURCE_APP: process.argv[1] }, '', { warn() {} });
    const sql = 'select count(*) from documents, pg_advisory_xact_lock(7)';
    console.log(JSON.stringify(await sources.query({ source: 'app', sql, values: {}, timeoutMs: 5000, rows: 2 })));
    await sources.close();`;

  await withClient(url, async (holder) => {
    await holder.query('select pg_advisory_lock(7)');
    const args = ['--import', 'tsx', '--input-type=module', '--eval', script, sourceUrl];
    const worker = execa(process.execPath, args, { cwd: PROJECT });
    onTestFinished(() => void worker.kill('SIGKILL'));
    await expect.poll(() => locks('not granted')).toBe(1);
    worker.kill('SIGSTOP');
    await holder.query('select pg_advisory_unlock(7)');
    await expect.poll(() => locks('true')).toBe(0);
    // So that the worker's own deadline, which began a little sooner than the source's, is long past.
    await holder.query('select pg_sleep(1.5)');
    worker.kill('SIGCONT');
    expect(JSON.parse((await worker).stdout)).toEqual({ columns: 1, rows: [['40']] });
  });
});
