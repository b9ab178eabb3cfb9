import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { signIn } from '../../support/dashboard.ts';
import { writeFiles } from '../../support/files.ts';
import { ALPHA_BETA, says, startProduct, unique } from '../../support/product.ts';

const product = await startProduct();
const { operator, ada, as, create, workspace, reaches } = product;
const oscar = await as('oscar', 'operator');

const reason = 'A test.';
const EASIER = { reason, criteria: [says('alpha')] };
const amendedBy = ({ verification }) => verification.amended_by;
const finish = async (id, result = 'alpha beta') => amendedBy(await ada.complete(id, { result }));

async function claimed(spec) {
  const id = await create(spec);
  await ada.claim(id);
  return id;
}

describe('a verdict names who changed the terms after the first claim', () => {
  const amend = (body) => (id) => operator.amend(id, { reason, ...body });
  const apply = (fields) => (id) =>
    operator.apply({ tasks: [{ id, title: 'A task', criteria: ALPHA_BETA, ...fields }] });
  mkdirSync(join(workspace, 'elsewhere'));

  test.each([
    ['amend of the criteria', amend(EASIER)],
    ['amend that adds one', amend({ add_criteria: [says('a')] })],
    ['amend of the workspace', amend({ workspace: 'elsewhere' })],
    ['apply of the criteria', apply({ criteria: [says('alpha')] })],
    ['apply of the params', apply({ params: { limit: 1 } })],
    ['apply of allow_no_work', apply({ allow_no_work: true })],
  ])('%s', async (_, change) => {
    const [before, after] = [await create(), await claimed()];
    for (const id of [before, after]) await change(id);
    await ada.claim(before);
    expect([await finish(before), await finish(after)]).toEqual([[], ['olga']]);
  });

  test('a new baseline', async () => {
    const guarded = unique('guarded');
    writeFiles(workspace, { [guarded]: 'as it was' });
    const id = await claimed({ criteria: [{ type: 'files_unchanged', paths: [guarded] }, says('alpha')] });
    writeFiles(workspace, { [guarded]: 'changed' });
    await operator.amend(id, { reason, rebaseline: true });
    expect((await ada.complete(id, { result: 'alpha' })).verification).toMatchObject({
      verdict: 'PASS',
      amended_by: ['olga'],
    });
  });

  test('each name once, in order, and nobody who only changed the order of work', async () => {
    const id = await claimed();
    await (await as('otto', 'operator')).amend(id, { reason, priority: 5, labels: ['urgent'], due: '1d' });
    for (const who of [oscar, operator, oscar]) await who.amend(id, EASIER);
    expect(await finish(id)).toEqual(['oscar', 'olga']);
  });

  test('while the task is blocked, or under review', async () => {
    const blocked = await claimed();
    await ada.block(blocked, { reason });
    await operator.amend(blocked, EASIER);
    await operator.retry(blocked, { reason });
    expect(await finish(blocked)).toEqual(['olga']);

    const reviewed = await claimed({ criteria: [says('alpha'), { type: 'human_review' }] });
    await finish(reviewed);
    await operator.amend(reviewed, EASIER);
    await reaches(reviewed, { state: 'verified', verification: { amended_by: ['olga'] } });
  });

  test('in a correction task, whether it or its root was amended', async () => {
    const id = await claimed();
    await operator.amend(id, EASIER);
    const { correction_task_id: fix } = await ada.complete(id, { result: 'nothing' });
    await oscar.amend(fix, EASIER);
    expect(await finish(fix)).toEqual(['olga', 'oscar']);
    expect(amendedBy(await operator.get(id))).toEqual(['olga']);
  });

  test('of imported work, which was done without a claim', async () => {
    const id = unique('row');
    await operator.importRows({
      import_id: unique('import'),
      rows: [{ id, title: 'Old', status: 'done', last_result: 'alpha' }],
    });
    await operator.amend(id, EASIER);
    await reaches(id, { state: 'verified', verification: { amended_by: ['olga'] } });
  });

  test('also after a redaction', async () => {
    const id = await claimed();
    await operator.amend(id, EASIER);
    await finish(id);
    expect(amendedBy(await operator.redact(id, { reason }))).toEqual(['olga']);
  });
});

test('an earlier verdict is not marked, even in the answer to a repeated request, and a later decision is', async () => {
  const id = await claimed();
  const submit = () => ada.complete(id, { result: 'alpha' }, { idempotencyKey: id });
  await submit();
  expect(amendedBy(await operator.amend(id, EASIER))).toEqual([]);
  expect(amendedBy(await oscar.approve(id, { reason, override: true }))).toEqual(['olga']);
  expect((await submit()).verification).toMatchObject({ verdict: 'PARTIAL', amended_by: [] });
});

test('lists and the dashboard say it, of the amended task alone', async () => {
  const label = unique('label');
  const [plain, amended] = [await claimed({ labels: [label] }), await claimed({ labels: [label] })];
  await operator.amend(amended, EASIER);
  for (const id of [plain, amended]) await finish(id);
  expect((await ada.list({ label })).items.map(amendedBy)).toEqual([['olga'], []]);

  const { read } = await signIn(product);
  const words = 'terms were amended after the work began, by olga';
  for (const path of [`/tasks/${amended}`, `/tasks?label=${label}`]) expect(await read(path)).toContain(words);
  expect(await read(`/tasks/${plain}`)).not.toContain('amended after');
});
