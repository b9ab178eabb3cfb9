import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { expandTask } from '../../../core/contract/project.ts';
import { track } from '../../../operations/journal/track.ts';
import { writeFiles } from '../../support/files.ts';
import { startProduct, unique } from '../../support/product.ts';
import { documented } from '../../support/psql.ts';

const { operator, ada, db, env, workspace } = await startProduct();
const recipes = ['load-orders', 'fix-rounding', 'cart-audit'].map((id) => ({
  ...expandTask(parse(documented('writing-criteria', `id: ${id}`)), undefined),
  id: unique('recipe'),
}));

await db.query(`
  create table orders (id serial primary key, shop_id int, total numeric, charged numeric);
  insert into orders values (default, 1, 10);
  create table customers (id int primary key, name text, last_order_at timestamptz); insert into customers values (1)`);
await track(env.DATABASE_URL, { tables: ['orders', 'customers'] });

test('the three recipes are accepted, with no warning but that there is no judge', async () => {
  const created = await Promise.all(recipes.map((recipe) => operator.create(recipe)));
  expect(created.map(({ warnings }) => warnings)).toEqual([[], [], [expect.stringContaining('no judge')]]);
});

test('the data job passes for the work, and not for a change to old rows', async () => {
  const [{ id }] = recipes;
  await ada.claim(id);
  await db.query('insert into orders values (default, 2, 10); update customers set last_order_at = now()');
  writeFiles(workspace, { 'out/orders.csv': '2' });
  expect((await ada.check(id)).verdict).toBe('PASS');
  await db.query('delete from orders where shop_id = 1; insert into orders values (default, 3, 10)');
  expect((await ada.check(id)).verdict).toBe('FAIL');
});
