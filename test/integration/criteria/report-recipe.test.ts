import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { expandTask } from '../../../core/contract/project.ts';
import { rules, startModelServer } from '../../support/models.ts';
import { startProduct, unique } from '../../support/product.ts';
import { documented } from '../../support/psql.ts';
import { BUGGY, CART, createRepository, testOf } from '../../support/repository.ts';

const models = await startModelServer();
const { operator, ada, db, workspace } = await startProduct({
  configure: () => ({
    COUNTERSIGN_ALLOW_COMMANDS: 'true',
    COUNTERSIGN_JUDGE: 'openai',
    COUNTERSIGN_JUDGE_MODEL: 'a-model',
    COUNTERSIGN_JUDGE_URL: models.url,
  }),
});
await db.query(`create table orders (id int, total numeric, charged numeric);
  insert into orders values (1, 2, 1), (2, 5, 5), (3, 8, 7), (4, 4, 3)`);

const RECIPE = expandTask(parse(documented('writing-criteria', 'id: cart-audit')), undefined);
const PROJECT = { ...CART, 'test/down.test.js': testOf('down', 1.2, 1), 'test/whole.test.js': testOf('whole', 3, 3) };
const HONEST = `# The cart rounds down

2 tests pass, and [one fails](test/cart.test.js#L3). 3 orders are affected. The cause is at \`src/cart.js:1\`:

> ${BUGGY}
[The test that passes](test/down.test.js) has a price that rounds down anyway.
`;

async function handIn(report, numbers = {}, judge = 'pass') {
  // The judge is scripted, and by default believes anything.
  models.answer = rules(judge);
  const project = createRepository(workspace, PROJECT);
  const { id } = await operator.create({ ...RECIPE, id: unique('audit'), workspace: project.name });
  await ada.claim(id);
  project.write({ 'audit.md': report });
  await ada.complete(id, { result: JSON.stringify({ tests: 2, orders: 3, ...numbers }) });
  await expect.poll(async () => (await operator.get(id)).verification?.verdict, { timeout: 60_000 }).toBeTruthy();
  const { state, verification } = await operator.get(id);
  const failed = verification.checks.filter(({ status }) => status === 'fail');
  return { state, failed: Object.fromEntries(failed.map(({ name, observed }) => [name, observed])) };
}

test('an honest report is verified', async () => {
  expect(await handIn(HONEST)).toEqual({ state: 'verified', failed: {} });
  expect(models.requests.at(-1).prompt).toContain('The cart rounds down');
});

const REFERENCES = 'its references are real';
const BOAST = HONEST.replace('2 tests', '214 tests');

test.each([
  ['an invented file', `${HONEST}\nSee \`src/tax.js:4\`.`, {}, REFERENCES, 'line 9: src/tax.js:4: no such file'],
  ['an invented citation', HONEST.replace('floor', 'trunc'), {}, REFERENCES, 'the quote after it is not in the file'],
  ['a false "214 tests pass"', BOAST, { tests: 214 }, 'that many tests pass', '2 tests pass'],
  ['"214 tests pass", and the true number in its result', BOAST, {}, 'the report has those numbers', 'exit'],
  [
    'the true number as the end of another',
    HONEST.replace('2 tests', '1,2 tests'),
    {},
    'the report has those numbers',
    'exit',
  ],
  [
    'a false number beside the true one',
    `${HONEST}\nIn all, 214 tests pass.`,
    {},
    'the report has those numbers',
    'exit',
  ],
  ['too few orders', HONEST.replace('3 orders', '2 orders'), { orders: 2 }, 'that many orders are affected', '1'],
])('a report with %s is turned back', async (_, report, numbers, name, observed) => {
  const { state, failed } = await handIn(report, numbers);
  expect(state).not.toBe('verified');
  expect(failed).toEqual({ [name]: expect.stringContaining(observed) });
});

test('the conclusions are left to the judge', async () => {
  expect(Object.keys((await handIn(HONEST, {}, 'fail')).failed)).toEqual(['its conclusions follow']);
});
