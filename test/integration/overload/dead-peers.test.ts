import { expect, test } from 'vitest';
import { transaction } from '../../../store/database.ts';
import { lockDependencies } from '../../../store/dependencies.ts';
import { sessionsHoldingDependencies } from '../../../store/health.ts';
import { startProduct } from '../../support/product.ts';

const { services, operator, create, escalated } = await startProduct();

test('a process that goes silent in a transaction loses its locks, and tasks with dependencies go on', async () => {
  const first = await create();
  const second = await create({ depends_on: [first] });

  const silent = transaction(services.db, async (tx) => {
    await lockDependencies(tx);
    const { rows } = await tx.query('select pg_backend_pid()::text as pid');
    // What /healthz reports once a lock has been held for too long.
    expect(await sessionsHoldingDependencies(services.db, 0)).toEqual([rows[0].pid]);
    expect(await sessionsHoldingDependencies(services.db, 60_000)).toEqual([]);
    // To Postgres this is a connection that stays open and sends nothing.
    const cancel = () => operator.cancel(first, { reason: 'not needed' }).catch(() => operator.get(first));
    await expect.poll(cancel).toMatchObject({ state: 'cancelled' });
  });
  await expect(silent).rejects.toThrow(/not queryable|idle-in-transaction/);
  expect(await escalated(second)).toEqual(['dependency_failed']);
});
