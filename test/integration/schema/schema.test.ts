import { describe, expect, test } from 'vitest';
import { STATES } from '../../../core/contract/enums.ts';
import { NEXT_STATES } from '../../../core/task/states.ts';
import { migrate } from '../../../store/migrate.ts';
import { createDatabase, startProduct } from '../../support/product.ts';

// `db` is a superuser's connection: what it cannot do, no bug in the product can.
const { operator, ada, db, create } = await startProduct();
const setState = (id, state) => db.query('update countersign.tasks set state = $2 where id = $1', [id, state]);

test('Postgres and the rules agree on every transition', async () => {
  const { rows } = await db.query(
    `select a, array(select b from unnest($1::text[]) b where countersign.is_legal_transition(a, b)) as legal from unnest($1::text[]) a`,
    [STATES],
  );
  expect(rows.map(({ a, legal }) => [a, legal.toSorted()])).toEqual(
    STATES.map((state) => [state, NEXT_STATES[state].toSorted()]),
  );
});

test('it refuses an illegal transition, a task born finished, and a task without criteria', async () => {
  const id = await create();
  await expect(setState(id, 'pending_review')).rejects.toThrow('illegal transition');
  await expect(setState(id, 'verified')).rejects.toThrow('illegal transition');
  await expect(db.query(`insert into countersign.tasks (id, state) values ('born', 'verified')`)).rejects.toThrow(
    'must start as pending',
  );
  await expect(
    db.query(`update countersign.tasks set criteria = '[]', criteria_revision = 2 where id = $1`, [id]),
  ).rejects.toThrow('has_criteria');
  await ada.complete(id, { result: 'alpha beta' });
  await expect(setState(id, 'pending')).rejects.toThrow('illegal transition');
});

describe('verified without evidence', () => {
  const [pass, skipped] = [{ status: 'pass' }, { status: 'skipped' }];
  async function verifyWith(evidence) {
    const id = await create({ criteria: [{ type: 'no_error' }, { type: 'human_review' }] });
    await ada.complete(id, { result: 'done' });
    if (evidence) {
      const { checks = [], revision = 1, verdict = 'PASS', by, reason } = evidence;
      await db.query(
        `insert into countersign.verifications (task_id, attempt, criteria_revision, verdict, checks, decided_by, reason, at)
         values ($1, 1, $2, $3, $4, $5, $6, now())`,
        [id, revision, verdict, JSON.stringify(checks), by, reason],
      );
    }
    return (await setState(id, 'verified')).rowCount;
  }

  test.each([
    ['none at all', null, 'without evidence'],
    ['a PASS of no checks', { checks: [] }, 'a_pass_passed_every_check'],
    ['a PASS with a skipped check', { checks: [pass, skipped] }, 'a_pass_passed_every_check'],
    ['a PASS with a check of no status', { checks: [pass, {}] }, 'a_pass_passed_every_check'],
    ['a PASS of only some criteria', { checks: [pass] }, 'without evidence'],
    ['a PASS of other criteria', { checks: [pass, pass], revision: 2 }, 'without evidence'],
    ['a PARTIAL', { checks: [pass, pass], verdict: 'PARTIAL' }, 'without evidence'],
    ['a decision without a reason', { by: 'olga' }, 'decisions_give_a_reason'],
    ['a decision by whoever did the work', { by: 'ada', reason: 'trust me' }, 'without evidence'],
  ])('is refused: %s', (_, evidence, error) => expect(verifyWith(evidence)).rejects.toThrow(error));

  test('while real evidence is accepted', async () => {
    expect([await verifyWith({ checks: [pass, pass] }), await verifyWith({ by: 'olga', reason: 'I looked' })]).toEqual([
      1, 1,
    ]);
  });
});

test.each(['events', 'verifications', 'submissions'])('past %s cannot be changed', async (table) => {
  await ada.complete(await create(), { result: 'alpha beta' });
  for (const statement of [
    `update countersign.${table} set at = now()`,
    `delete from countersign.${table}`,
    `truncate countersign.${table} cascade`,
  ]) {
    await expect(db.query(statement)).rejects.toThrow('append-only');
  }
});

test('the views tell status and verification apart', async () => {
  const view = async (id) => {
    const { rows } = await db.query(
      'select status, verification_status, agent_name, last_result from countersign.agent_tasks where id = $1',
      [id],
    );
    return Object.values(rows[0]);
  };
  const id = await create();
  expect(await view(id)).toEqual(['pending', 'none', null, null]);
  await ada.claim(id);
  expect(await view(id)).toEqual(['in_progress', 'none', 'ada', null]);
  await ada.complete(id, { result: 'alpha' });
  expect(await view(id)).toEqual(['pending', 'correcting', 'ada', 'alpha']);
  await ada.complete(id, { result: 'nothing' });
  expect(await view(id)).toEqual(['done', 'rejected', 'ada', 'nothing']);

  const fix = `${id}.fix-1`;
  await operator.amend(fix, { reason: 'by eye', criteria: [{ type: 'human_review' }] });
  await ada.complete(fix, { result: 'look' });
  expect(await view(fix)).toEqual(['done', 'pending_review', 'ada', 'look']);
  await operator.approve(fix, { reason: 'fine' });
  expect(await view(fix)).toEqual(['done', 'verified', 'ada', 'look']);

  const { rows } = await db.query(
    'select attempt, agent_name, result, verdict, decided_by from countersign.agent_task_verifications where task_id = any ($1) order by id',
    [[id, fix]],
  );
  expect(rows.map(Object.values)).toEqual([
    [1, 'ada', 'alpha', 'PARTIAL', null],
    [2, 'ada', 'nothing', 'FAIL', null],
    [1, 'ada', 'look', null, null],
    [1, 'ada', 'look', 'PASS', 'olga'],
  ]);
});

test('migrations run once, even when two processes start together', async () => {
  const url = await createDatabase();
  const applied = (await Promise.all([migrate(url), migrate(url)])).flat();
  expect(applied).toContain('0001_tasks');
  expect(applied).toEqual([...new Set(applied)]);
});
