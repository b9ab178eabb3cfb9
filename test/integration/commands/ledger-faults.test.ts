import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { pino } from 'pino';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { withClient } from '../../../cli/dev/postgres.ts';
import { minClockOffset } from '../../../core/time.ts';
import { diagnose } from '../../../operations/health/doctor.ts';
import { setUp } from '../../../operations/upgrade/migrate.ts';
import { describeClocks } from '../../../runtime/clocks.ts';
import { explainFailure } from '../../../runtime/failures.ts';
import { openServices } from '../../../runtime/services.ts';
import { readSettings } from '../../../runtime/settings.ts';
import { requireCurrentSchema } from '../../../runtime/setup.ts';
import { transaction } from '../../../store/database.ts';
import { migrate } from '../../../store/migrate.ts';
import { createDatabase, refusal, scratchFolder, startProduct, unique } from '../../support/product.ts';

const { postgresUrl, temporalAddress, psql } = inject('backends');
const run = (url, sql) => withClient(url, (db) => db.query(sql));
const nameOf = (url) => new URL(url).pathname.slice(1);
const causeOf = ({ checks }, name) => checks.find((check) => check.name === name).cause;

function servicesOn(DATABASE_URL) {
  const settings = readSettings({ DATABASE_URL, TEMPORAL_ADDRESS: temporalAddress });
  const services = openServices(settings, pino({ level: 'silent' }));
  onTestFinished(() => services.close());
  return services;
}

describe('a ledger that becomes read-only', async () => {
  const { operator, ada, env, url, create } = await startProduct();
  const database = nameOf(env.DATABASE_URL);
  const setReadOnly = (value) =>
    run(postgresUrl, `alter database ${database} set default_transaction_read_only = ${value}`).then(() =>
      run(postgresUrl, `select pg_terminate_backend(pid, 30000) from pg_stat_activity where datname = '${database}'`),
    );

  test('is named by every write, by doctor and by /healthz, and work goes on when it is writable', async () => {
    const id = await create();
    await setReadOnly(true);
    await expect
      .poll(async () => causeOf(await operator.doctor(), 'postgres'))
      .toMatch(/read-only: default_transaction_read_only/);
    const key = { idempotencyKey: 'once' };
    await Promise.all(
      [
        create(),
        ada.complete(id, { result: 'alpha beta' }, key),
        operator.sweep(),
        setUp(servicesOn(env.DATABASE_URL)),
      ].map((write) => refusal(write, 'unavailable', 'The ledger is read-only')),
    );
    expect((await fetch(`${url}/healthz`)).status).toBe(503);
    expect(await operator.get(id)).toMatchObject({ state: 'pending' });

    await setReadOnly(false);
    await expect
      .poll(() => ada.complete(id, { result: 'alpha beta' }, key))
      .toMatchObject({ state: 'verified', attempts: 1 });
  });
});

describe('an incomplete schema', async () => {
  const folder = await scratchFolder();
  async function migrated() {
    const url = await createDatabase();
    await setUp(servicesOn(url));
    return url;
  }

  test.each([
    [['pre-data'], 'no record of a migration'],
    [['pre-data', 'data'], 'Missing or disabled: trigger '],
  ])('a restore that stopped after %s is refused', async (sections, cause) => {
    const [dump, url] = [join(folder, unique('dump')), await createDatabase()];
    await execa(join(dirname(psql), 'pg_dump'), ['--format=custom', `--file=${dump}`, await migrated()]);
    await execa(join(dirname(psql), 'pg_restore'), [
      ...sections.map((name) => `--section=${name}`),
      `--dbname=${url}`,
      dump,
    ]);
    const services = servicesOn(url);
    await refusal(requireCurrentSchema(services), 'unavailable', cause);
    await refusal(setUp(services), 'unavailable', cause);
  });

  test.each([
    ['drop trigger guard on countersign.tasks', 'trigger guard on tasks'],
    ['alter table countersign.tasks disable trigger guard', 'trigger guard on tasks'],
    ['drop function countersign.is_legal_transition', 'function is_legal_transition'],
    ['alter table countersign.tasks drop constraint has_criteria', 'constraint has_criteria on tasks'],
    ['drop index countersign.one_verdict_per_attempt', 'unique index one_verdict_per_attempt'],
    ['drop view countersign.agent_tasks', 'view agent_tasks'],
    ['drop table countersign.sessions', 'table sessions'],
  ])('after "%s" nothing starts, and doctor names it', async (damage, object) => {
    const url = await migrated();
    await run(url, damage);
    const services = servicesOn(url);
    await refusal(requireCurrentSchema(services), 'unavailable', object);
    expect(causeOf(await diagnose(services), 'migrations')).toContain(`Missing or disabled: ${object}`);
  });

  test("a missing plain index is red in doctor and stops nothing, and an operator's own objects are no fault", async () => {
    const url = await migrated();
    await run(url, 'drop index countersign.tasks_by_state; create index mine on countersign.tasks (title)');
    const services = servicesOn(url);
    await requireCurrentSchema(services);
    expect(causeOf(await diagnose(services), 'migrations')).toContain('disabled: index tasks_by_state. ');
  });

  test('triggers that a setting turns off are red in doctor', async () => {
    const url = await migrated();
    await run(url, `alter database ${nameOf(url)} set session_replication_role = replica`);
    expect(causeOf(await diagnose(servicesOn(url)), 'postgres set-up')).toContain('do not fire');
  });
});

test.each(['LATIN1', 'SQL_ASCII'])('a database in %s is refused, unless it is a ledger already', async (encoding) => {
  const url = Object.assign(new URL(postgresUrl), { pathname: unique('test') }).href;
  await run(
    postgresUrl,
    `create database ${nameOf(url)} encoding '${encoding}' locale_provider libc locale 'C' template template0`,
  );
  const services = servicesOn(url);
  await refusal(setUp(services), 'unavailable', `encoding is ${encoding}.*UTF8`);
  await migrate(url);
  expect((await setUp(services)).applied).toEqual([]);
  expect(causeOf(await diagnose(services), 'postgres set-up')).toContain(encoding);
});

test("a server's own style of date and level of isolation do not apply", async () => {
  const url = await createDatabase();
  await run(
    url,
    `alter database ${nameOf(url)} set datestyle = 'German'; alter database ${nameOf(url)} set default_transaction_isolation = serializable`,
  );
  const { rows } = await transaction(servicesOn(url).db, (tx) =>
    tx.query(`select timestamptz '2030-02-01T00:00Z' as at, current_setting('transaction_isolation') as level`),
  );
  expect(rows).toEqual([{ at: '2030-02-01T00:00:00.000Z', level: 'read committed' }]);
});

test.each([
  ['no TLS', `${postgresUrl}?sslmode=require`, 'does not offer TLS'],
  ['a missing CA', `${postgresUrl}?sslrootcert=gone.pem`, 'URL cannot be used.*gone.pem'],
  ['no password', postgresUrl.replace(/:[^:]+@/, '@'), 'asks for a password'],
  ['a wrong password', postgresUrl.replace(/:[^:]+@/, ':wrong@'), 'refuses DATABASE_URL: password'],
  ['a # in the password', postgresUrl.replace(/:[^:]+@/, ':a#b@'), 'percent-encode'],
  ['an unknown option', `${postgresUrl}?options=-c%20colour%3Dred`, 'colour'],
  ['no such database', `${postgresUrl}_gone`, 'does not exist'],
])('a connection that fails is explained: %s', async (_, url, cause) => {
  for (const connect of [() => servicesOn(url).db.query('select'), () => migrate(url)]) {
    expect(await connect().catch(explainFailure)).toMatchObject({
      code: 'unavailable',
      message: expect.stringMatching(cause),
    });
  }
});

test.each([
  [[0, 300, -900, 1000], undefined],
  [[8000, 8000, 0, 8000], 'The clock of c is 8 seconds behind the others (a, b, d).'],
  [[8000, 0, 0, 0], 'The clock of a is 8 seconds ahead of the others (b, c, d).'],
  [
    [5000, 5000, 0, 0],
    'The clock of c is 5 seconds behind the others (a, b). The clock of d is 5 seconds behind the others (a, b).',
  ],
])('clocks that are %j ms ahead', (offsets, fault) =>
  expect(describeClocks(offsets.map((aheadMs, index) => ({ name: 'abcd'[index], aheadMs })))).toBe(fault),
);

test('a slow answer is not taken for a wrong clock', () =>
  expect([5000, 17_000, -8000].map((theirs) => minClockOffset(theirs, 0, 9000))).toEqual([0, 8000, -8000]));
