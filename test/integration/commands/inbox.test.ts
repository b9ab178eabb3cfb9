import { expect, test } from 'vitest';
import { transaction } from '../../../store/database.ts';
import { takeQueuedCompletions } from '../../../store/inbox.ts';
import { startProduct } from '../../support/product.ts';

const { db, services, create, addWorker, reaches } = await startProduct({ worker: false });

test('workers take different completions without waiting, and one that a dead worker took is still delivered', async () => {
  const ids = [await create(), await create()];
  for (const id of ids) await db.query(`select countersign.complete_task($1::text, 'alpha beta', 'ada')`, [id]);
  const take = async (from, limit) => (await takeQueuedCompletions(from, limit, [])).map(({ task_id }) => task_id);

  const taken = await transaction(services.db, async (tx) => [await take(tx, 1), await take(services.db, 2)]);
  expect(taken).toEqual([[ids[0]], [ids[1]]]);
  expect(await take(services.db, 2)).toEqual([]);

  await addWorker();
  for (const id of ids) await reaches(id, { state: 'verified', attempts: 1 });
});
