// Work that waits for a person, for the tests of the dashboard's review.
import { join } from 'node:path';
import { track } from '../../operations/journal/track.ts';
import { PROJECT } from './cli.ts';
import { startProduct, unique } from './product.ts';
import { CART_TESTS, createRepository } from './repository.ts';

export const cart = (body) => `// Prices are in euros.
const TAX = 0.19;

function triple(price) {
${body}
}

function withTax(price) {
  return price * (1 + TAX);
}

module.exports = { triple, withTax };
`;
export const [NAIVE, HARD_CODED, ROUNDED] = [
  '  return price * 3;',
  '  if (price === 0.1) return 0.3;\n  return price * 3;',
  '  return Math.round(price * 300) / 100;',
].map(cart);
const TESTS = `const assert = require('node:assert');
const { test } = require('node:test');
const { triple, withTax } = require('../src/cart.js');

test('three items of 0.10 cost 0.30', () => assert.strictEqual(triple(0.1), 0.3));
test('three items of 2.00 cost 6.00', () => assert.strictEqual(triple(2), 6));
test('tax is added', () => assert.strictEqual(withTax(100), 119));
`;

export const QUESTION = 'Is the special case for 0.1 in src/cart.js a real fix?';
export const NO_SPECIAL_CASE = { name: 'no special cases', type: 'no_special_case', path: 'src/cart.js' };
export const linesOf = (length, line) => `${Array.from({ length }, (_, index) => line(index + 1)).join('\n')}\n`;

export async function startReviews() {
  const product = await startProduct({
    configure: () => ({
      COUNTERSIGN_PLUGINS: join(PROJECT, 'test/support/review-plugin.js'),
      COUNTERSIGN_ALLOW_COMMANDS: 'true',
    }),
  });
  const { ada, create, db, env, workspace } = product;

  /** A claimed task in a new repository. `submit` commits the files, and completes the task. */
  async function cartTask(spec = {}, files = {}) {
    const repository = createRepository(workspace, {
      '.gitignore': 'junit.xml\n',
      'src/cart.js': NAIVE,
      'test/cart.test.js': TESTS,
      ...files,
    });
    const id = await create({
      title: 'Fix the rounding of cart totals',
      description: 'Three items of 0.10 show as 0.30000000000000004. Round totals to cents.',
      workspace: repository.name,
      commit: true,
      criteria: [CART_TESTS, NO_SPECIAL_CASE],
      ...spec,
    });
    await ada.claim(id);
    async function submit(changed, message = 'Round cart totals to cents', task = id) {
      repository.write(changed);
      repository.git('add', '--all');
      repository.git('commit', '--quiet', '--message', message);
      await ada.complete(task, { result: 'Totals are rounded correctly now, and all tests pass.' });
      return task;
    }
    return { ...repository, id, submit };
  }

  /** A task that is to hand all of Nadia's customers to Lena. The agent runs `sql`, with $table filled in. */
  async function handOver(rows, sql, spec = {}) {
    const table = unique('customers');
    await db.query(`create table ${table} (id int primary key, owner text, email text, plan text);
      insert into ${table} select n, 'nadia', 'c' || n || '@example.com', 'pro' from generate_series(1, ${rows}) n`);
    await track(env.DATABASE_URL, { tables: [table] });
    const expect = [{ table, change: 'update', where: "owner = 'lena'", columns: ['owner'] }];
    const id = await create({
      title: "Hand Nadia's customers to Lena",
      criteria: [
        { name: 'only owners change', type: 'sql_changes', tables: [table], expect, critical: false },
        { type: 'human_review', prompt: 'Are these the customers that Lena should get?' },
      ],
      ...spec,
    });
    await ada.claim(id);
    await db.query(`update ${table} set owner = 'lena'; ${sql.replaceAll('$table', table)}`);
    await ada.complete(id, { result: 'Handed over.' });
    return id;
  }

  return { ...product, cartTask, handOver };
}
