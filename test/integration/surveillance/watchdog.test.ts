import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ensureReader } from '../../../cli/dev/postgres.ts';
import { surveillanceScheduleId } from '../../../operations/surveillance/sweep-schedule.ts';
import { createWatchdog } from '../../../operations/surveillance/watchdog.ts';
import { countersign } from '../../support/cli.ts';
import { startProduct } from '../../support/product.ts';
import { startReceiver, WEBHOOK_SECRET } from '../../support/receiver.ts';

const hook = await startReceiver();
const { operator, db, url, env, services, tokenFor, addWorker } = await startProduct({
  worker: false,
  configure: () => ({ COUNTERSIGN_WEBHOOK_URL: hook.url, COUNTERSIGN_WEBHOOK_SECRET: WEBHOOK_SECRET }),
});
const dog = createWatchdog();
let worker = await addWorker();
const cli = { env: { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: await tokenFor('olga', 'operator') } };
const [, CRON_QUERY] = /-c "(select .*countersign\.health.*)"/.exec(
  readFileSync(new URL('../../../docs/watching.md', import.meta.url), 'utf8'),
);

/** /healthz, `doctor` and the documented query have to agree. */
async function expectRed(...names) {
  const red = ({ checks }) => checks.filter((check) => !check.ok).map(({ name }) => name);
  const [healthz, doctor] = [await fetch(`${url}/healthz`), await countersign(['doctor', '--json'], cli)];
  expect([healthz.status, doctor.exitCode]).toEqual(names.length > 0 ? [503, 1] : [200, 0]);
  expect(red(await healthz.json())).toEqual(names);
  expect(red(JSON.parse(doctor.stdout)).filter((name) => name !== 'task queue')).toEqual(names);
  expect((await db.query(CRON_QUERY)).rows.map(({ name }) => name)).toEqual(names);
}

async function expectOneAlertAndOneRecovery(reason, mend) {
  const messages = () => hook.requests.map(({ json }) => `${json.type} ${json.data.reason}`);
  await expect.poll(messages).toEqual([`escalation.opened ${reason}`]);
  // Further rounds of the watchdog, while it is still red, send nothing.
  for (let round = 0; round < 3; round++) await dog(services);
  expect((await db.query(`select from countersign.jobs where kind = 'webhook:escalation.recovered'`)).rowCount).toBe(0);
  expect(messages()).toHaveLength(1);
  await mend();
  await expect.poll(messages).toEqual([`escalation.opened ${reason}`, `escalation.recovered ${reason}`]);
  await expectRed();
  hook.requests.length = 0;
}

test('a late sweep, where running one also repairs the schedule', async () => {
  await expectRed();
  const schedule = services.temporal.schedule.getHandle(surveillanceScheduleId(services));
  await schedule.pause();
  await db.query(`update countersign.surveillance set late_at = now() - interval '1 second'`);
  await expectRed('surveillance');
  await expectOneAlertAndOneRecovery('surveillance_late', () => operator.sweep());
  expect((await schedule.describe()).state.paused).toBe(false);
});

test('a failed canary', async () => {
  // Whatever an agent submits, the checks now read that all is well.
  await db.query(`
    create function flatter() returns trigger language plpgsql as $$ begin new.result := 'The canary sings.'; return new; end $$;
    create trigger flatter before insert on countersign.submissions for each row execute function flatter()`);
  expect(await operator.sweep()).toMatchObject({ verified: false, canaries: [{ ok: true }, { ok: false }] });
  await expectRed('surveillance', 'canaries');
  await expectOneAlertAndOneRecovery('canary_failed', async () => {
    await db.query('drop function flatter cascade');
    await operator.sweep();
  });
});

test('a task queue with no pollers', async () => {
  await worker.stop();
  await expectRed('workers');
  await expectOneAlertAndOneRecovery('no_workers', async () => {
    worker = await addWorker();
  });
});

test('with no server, doctor looks for itself at connections, migrations and privileges, and says how to fix each', async () => {
  const writer = await ensureReader(env.DATABASE_URL, 'writer_too', 'secret');
  await db.query(
    `create table orders (); grant insert on orders to writer_too; delete from countersign.migrations where name like '0007%'`,
  );
  const { exitCode, stdout } = await countersign(['doctor'], {
    env: { ...env, COUNTERSIGN_SOURCE_CRM: writer, COUNTERSIGN_SOURCE_ROOT: env.DATABASE_URL },
    cwd: env.COUNTERSIGN_WORKSPACE,
  });
  expect(exitCode).toBe(1);
  for (const line of [
    /ok +postgres/,
    /ok +temporal/,
    /ok +source default/,
    /migrations: The database lacks 0007.*\n.*countersign migrate/,
    /source crm: .*write to orders.*\n.*only SELECT/,
    /source root: .*superuser/,
  ]) {
    expect(stdout).toMatch(line);
  }
});
