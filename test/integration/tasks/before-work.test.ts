import { describe, expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { says, startProduct, unique } from '../../support/product.ts';
import { createRepository } from '../../support/repository.ts';

const { operator, ada, db, workspace, as, access, create, events } = await startProduct();
const [done, reason] = [{ result: 'done' }, 'on record'];
const exists = (path, rest) => ({ type: 'file_exists', path, ...rest });
const named = async (kind) => (await operator.audit()).findings.find((found) => found.kind === kind)?.task_ids ?? [];

describe('after an amendment, `gate`', async () => {
  const env = await access('ci');
  const [OLD, NEW] = [exists('old'), exists('new')];

  /** Whether `gate` counts a task whose repository has the file "old" at the claim, and gets "new". */
  async function counts(criteria, amend) {
    const { name, folder, commit } = createRepository(workspace, { old: unique('tree') });
    const spec = { id: unique('task'), title: 'A task', commit: true, workspace: name, criteria };
    await operator.create(spec);
    await ada.claim(spec.id);
    const id = (await amend(spec, commit)) ?? spec.id;
    commit({ new: unique('work') });
    const { state, verification } = await ada.complete(id, done);
    const { exitCode } = await countersign(['gate', 'HEAD'], { env, cwd: folder });
    expect([state, verification.passed_before_work]).toEqual(['verified', exitCode !== 0]);
    return exitCode === 0;
  }
  const amending = (terms) => async (spec) => void (await operator.amend(spec.id, { reason, ...terms }));

  test.each([
    ['a name', [OLD], amending({ criteria: [{ ...OLD, name: 'renamed' }] })],
    ['a new baseline', [OLD], amending({ rebaseline: true })],
    ['an added check that was never seen to fail', [OLD], amending({ add_criteria: [NEW] })],
    ['the removal of the one check that failed', [OLD, NEW], amending({ criteria: [OLD] })],
    [
      'an `apply`',
      [OLD],
      async (spec) => void (await operator.apply({ tasks: [{ ...spec, criteria: [says('done'), OLD] }] })),
    ],
    [
      'an amendment of its correction task',
      [OLD, { type: 'human_review' }],
      async ({ id }, commit) => {
        commit({ first: '' });
        await ada.complete(id, done);
        await operator.reject(id, { reason });
        await operator.amend(`${id}.fix-1`, { reason, criteria: [OLD] });
        return `${id}.fix-1`;
      },
    ],
  ])('does not count checks that passed before the work, despite %s', async (_, criteria, amend) => {
    expect(await counts(criteria, amend)).toBe(false);
  });

  test.each([
    ['at the claim, under another name', [OLD, NEW], amending({ criteria: [{ ...NEW, name: 'renamed' }] })],
    [
      'at the claim, and was then reworded',
      [OLD, NEW],
      amending({ criteria: [OLD, exists('new', { contains: 'work' })] }),
    ],
    ['at a new baseline', [OLD], amending({ add_criteria: [NEW], rebaseline: true })],
    [
      'in an attempt',
      [OLD],
      async ({ id }, commit) => {
        await operator.amend(id, { reason, add_criteria: [NEW] });
        commit({ first: '' });
        expect((await ada.complete(id, done)).state).toBe('correcting');
      },
    ],
  ])('counts the work if a check failed %s', async (_, criteria, amend) => {
    expect(await counts(criteria, amend)).toBe(true);
  });
});

describe('a task that is completed without a claim', async () => {
  const otto = await as('otto', 'operator');
  const marks = ({ verification: { verdict, passed_before_work, checked_by_author } }) => {
    expect(verdict).toBe('PASS');
    return Object.entries({ passed_before_work, checked_by_author }).flatMap(([name, is]) => (is ? name : []));
  };
  async function rows(count) {
    const table = unique('t');
    await db.query(`create table ${table} as select generate_series(1, ${count}) as n`);
    const criterion = { type: 'sql_count', query: `select count(*) from ${table}`, min: 1 };
    return { criterion, insert: () => db.query(`insert into ${table} values (1)`) };
  }
  const present = () => {
    const path = unique('file');
    writeFiles(workspace, { [path]: 'x' });
    return exists(path);
  };
  const BOTH = ['passed_before_work', 'checked_by_author'];

  const WAYS = {
    create: (spec) => otto.create(spec),
    apply: (spec) => otto.apply({ tasks: [spec] }),
    import: ({ criteria, ...row }) =>
      otto.importRows({
        import_id: unique('import'),
        rows: [{ ...row, status: 'pending', acceptance_criteria: criteria }],
      }),
    routine: (spec) => otto.createRoutine({ ...spec, cron: '@yearly' }).then(() => otto.triggerRoutine(spec.id)),
    'applied routine': (spec) =>
      otto.apply({ routines: [{ ...spec, cron: '@yearly' }] }).then(() => otto.triggerRoutine(spec.id)),
    async SQL(spec) {
      const { rows } = await db.query(`select countersign.request_create($1, 'otto') as request`, [spec]);
      await db.query('select countersign.wait_for_answer($1)', [rows[0].request]);
    },
  };

  test.each(Object.keys(WAYS))('is marked if its checks were true already, when made by %s', async (way) => {
    const made = async (criterion) => {
      const id = unique('task');
      await WAYS[way]({ id, title: 'A task', criteria: [criterion] });
      return id;
    };
    expect(marks(await otto.complete(await made(present()), done))).toEqual(BOTH);
    expect(marks(await ada.complete(await made((await rows(1)).criterion), done))).toEqual(['passed_before_work']);
  });

  test('shows both marks in its events, the audit, SQL and the command line', async () => {
    const { id } = await otto.create({ title: 'A task', criteria: [(await rows(1)).criterion] });
    expect(marks(await otto.complete(id, done))).toEqual(BOTH);
    expect((await events(id, 'verdict'))[0].summary).toMatch(/before any work.*own author/);
    for (const mark of BOTH) expect(await named(mark)).toContain(id);
    const view = await db.query(`select ${BOTH} from countersign.agent_task_verifications where task_id = $1`, [id]);
    expect(view.rows).toEqual([{ passed_before_work: true, checked_by_author: true }]);
    const { stdout } = await countersign(['task', 'show', id], { env: await access('ci') });
    expect(stdout).toMatch(/weak .*own author/);
  });

  test('is not marked as passed before if a check failed at its creation, or in an attempt', async () => {
    const { criterion, insert } = await rows(0);
    const counted = await otto.create({ title: 'A task', criteria: [criterion] });
    expect(counted.baseline).toBeNull();
    await otto.amend(counted.id, { reason, criteria: [{ ...criterion, name: 'renamed' }] });
    await insert();
    expect(marks(await otto.complete(counted.id, done))).toEqual(['checked_by_author']);

    const path = unique('file');
    const { id } = await otto.create({ title: 'A task', criteria: [exists(path), says('done')] });
    await otto.complete(id, done);
    writeFiles(workspace, { [path]: 'x' });
    expect(marks(await otto.complete(id, done))).toEqual(['checked_by_author']);
  });

  test('is clean if somebody else wrote it, and doing nothing is not known to pass', async () => {
    expect(marks(await ada.complete(await create({ criteria: [present()] }), done))).toEqual([]);

    const [idle, real] = [await rows(1), await rows(0)];
    const id = await create({ criteria: [idle.criterion] });
    await operator.amend(id, { reason, add_criteria: [real.criterion] });
    await real.insert();
    expect(marks(await ada.complete(id, done))).toEqual([]);
  });

  test('counts as the work of its author if that operator amended the criteria first', async () => {
    const id = await create();
    await otto.amend(id, { reason, criteria: [present()] });
    expect(marks(await otto.complete(id, done))).toEqual(BOTH);
  });
});
