import { expect, test } from 'vitest';
import { taskSpec } from '../../../core/contract/requests.ts';
import { FIELD_NAMES, TASK_FIELDS, withDefaults } from '../../../core/contract/task-fields.ts';
import { ALPHA_BETA, startProduct, unique } from '../../support/product.ts';

const { operator, db, create } = await startProduct();
const DEFAULTS = withDefaults({});

const given = {
  description: 'Tidy the shelves.',
  agent: 'ada',
  depends_on: [await create()],
  labels: ['shop'],
  priority: 5,
  due: '4h',
  max_attempts: 7,
  lease: '2h',
  runner: 'box',
  workspace: 'shop',
  params: { shelf: 3 },
  redo: 'manual',
  allow_no_work: true,
  commit: true,
  setup: 'make',
  hidden_files: 'shop-tests',
};
const definition = (fields) => ({ id: unique('task'), title: 'Tidy up', criteria: ALPHA_BETA, ...fields });

test.each(FIELD_NAMES)('%s has a column, which gives older rows the default of its definition', async (name) => {
  const { rows } = await db.query(
    `select column_default, is_nullable from information_schema.columns
     where (table_schema, table_name, column_name) = ('countersign', 'tasks', $1)`,
    [name === 'agent' ? 'assignee' : name],
  );
  expect(rows, 'add the column in a new migration').toHaveLength(1);
  const [{ column_default, is_nullable }] = rows;
  // Such a column is as old as the table, so no row was ever without it.
  if (column_default === null && is_nullable === 'NO') return;
  const { value } = (await db.query(`select to_jsonb(${column_default ?? 'null::text'}) as value`)).rows[0];
  expect(value).toEqual(DEFAULTS[name]);
});

test('these tests give every field a value', () => expect(Object.keys(given)).toEqual(FIELD_NAMES));

test('apply sets and resets every field, and export writes those that are set', async () => {
  const plain = definition({});
  const exported = async () => (await operator.export({ limit: 1000 })).tasks.find(({ id }) => id === plain.id);
  expect(await operator.create(plain)).toMatchObject(DEFAULTS);

  await operator.apply({ tasks: [{ ...plain, ...given }] });
  expect(await operator.get(plain.id)).toMatchObject(given);
  expect(await exported()).toEqual({ ...plain, ...given });

  await operator.apply({ tasks: [plain] });
  expect(await exported()).toEqual(plain);
});

test('a routine hands its fields to its runs, and one that was stored without a field has its default', async () => {
  const { id } = await operator.createRoutine(definition({ ...given, cron: '@yearly' }));
  expect(await operator.triggerRoutine(id)).toMatchObject(given);

  const newer = FIELD_NAMES.filter((name) => !['depends_on', 'max_attempts', 'lease'].includes(name));
  await db.query('update countersign.routines set job = job - $2::text[] where id = $1', [id, newer]);
  const defaults = Object.fromEntries(newer.map((name) => [name, DEFAULTS[name]]));
  expect(await operator.routine(id)).toEqual(expect.objectContaining(defaults));
  expect(await operator.triggerRoutine(id)).toEqual(expect.objectContaining(defaults));
});

test('a redaction resets the fields whose definition says so, and no others', async () => {
  const { id } = await operator.create(definition(given));
  await operator.cancel(id, { reason: 'Not needed.' });
  const redacted = await operator.redact(id, { reason: 'Private.' });
  for (const [name, value] of Object.entries(given))
    expect(redacted[name], name).toEqual(TASK_FIELDS[name].redacted ? DEFAULTS[name] : value);
  expect(redacted).toMatchObject({ description: null, workspace: null, setup: null, hidden_files: null });
  expect(redacted.params).toEqual({});
});

test("a request parses to the same JSON as in 0.3.0, since its key's stored fingerprint is a hash of that", () => {
  const parsed = (fields) => JSON.stringify(taskSpec.parse({ criteria: [{}], title: 'T', ...fields }));
  expect(parsed({})).toBe('{"title":"T","depends_on":[],"max_attempts":3,"lease":"1h","criteria":[{}]}');
  expect(parsed(given)).toBe(JSON.stringify({ title: 'T', ...given, criteria: [{}] }));
});
