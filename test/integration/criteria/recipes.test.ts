import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { writeFiles } from '../../support/files.ts';
import { startProduct, unique } from '../../support/product.ts';

const { operator, ada, db, workspace } = await startProduct();
const page = readFileSync(new URL('../../../docs/writing-criteria.md', import.meta.url), 'utf8');
const recipes = [...page.matchAll(/```yaml\n([^`]*)```/g)].map(([, yaml]) => ({
  ...parse(yaml),
  id: unique('recipe'),
}));

await db.query(`
  create table orders as select 1 as shop_id, now() - interval '1 day' as loaded_at;
  create table outages (started_at timestamptz, minutes integer, cause text)`);

test('the three recipes are accepted, with no warning but that there is no judge', async () => {
  const created = await Promise.all(recipes.map((recipe) => operator.create(recipe)));
  expect(created.map(({ warnings }) => warnings)).toEqual([[], [], [expect.stringContaining('no judge')]]);
});

test('the data job passes for the work, and not for a change to old rows', async () => {
  const [{ id }] = recipes;
  await ada.claim(id);
  await db.query('insert into orders values (2, now())');
  writeFiles(workspace, { 'out/orders.csv': '2' });
  expect((await ada.check(id)).verdict).toBe('PASS');
  await db.query('delete from orders where shop_id = 1; insert into orders values (3, now())');
  expect((await ada.check(id)).verdict).toBe('FAIL');
});
