import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PROJECT } from '../../support/cli.ts';
import { refusal, says, startProduct, unique } from '../../support/product.ts';

const { operator, ada, db, create, look, events, escalated, reaches, workspace } = await startProduct({
  configure: () => ({
    COUNTERSIGN_PLUGINS: join(PROJECT, 'test/support/plugin.js'),
    COUNTERSIGN_ALLOW_COMMANDS: 'true',
  }),
});
const reason = 'I looked';
const QUESTION = 'Is "maybe" right?';
const statuses = (task) => task.verification.checks.map((check) => check.status);

function note(text = 'maybe', fields = {}) {
  const path = unique('note');
  const write = (next) => writeFileSync(join(workspace, path), next);
  write(text);
  return { path, write, criterion: { type: 'note_is_right', name: 'note', path, ...fields } };
}

async function submitted(...criteria) {
  const { id } = await ada.complete(await create({ criteria }), { result: 'alpha' });
  return operator.get(id);
}

describe('a check that asks', () => {
  test.each([{}, { critical: true }])('waits for a person, whose yes needs no override, with %j', async (fields) => {
    const task = await submitted(says('alpha'), note('maybe', fields).criterion);
    expect(task).toMatchObject({
      state: 'pending_review',
      verification: { verdict: null },
      waits: { on: 'person', detail: QUESTION },
      escalations: [{ reason: 'needs_review', detail: `${QUESTION} (note: a note of 5 characters)` }],
    });
    expect(await events(task.id, 'approval_requested')).toMatchObject([{ data: { questions: [QUESTION] } }]);

    const { state, verification } = await operator.approve(task.id, { reason });
    expect(state).toBe('verified');
    expect(verification.checks[0]).not.toHaveProperty('answered_by');
    expect(verification.checks[1]).toMatchObject({
      status: 'pass',
      question: QUESTION,
      observed: 'a note of 5 characters',
      answered_by: 'olga',
    });
    expect(await events(task.id, 'approved')).toMatchObject([{ data: { override: false } }]);
    expect(await escalated(task.id)).toEqual([]);
  });

  test('has its question and the reason for a no in the feedback', async () => {
    const { id } = await submitted(says('alpha'), note().criterion);
    expect(statuses(await operator.reject(id, { reason: 'Say yes or no' }))).toEqual(['pass', 'fail']);
    expect((await operator.get(`${id}.fix-1`)).feedback).toMatchObject([
      { name: 'note', observed: expect.stringContaining(QUESTION) },
      { observed: 'Say yes or no' },
    ]);
  });

  test('asks nobody beside a failure or an error', async () => {
    const failed = await submitted(says('beta'), note().criterion, { type: 'human_review' });
    expect(failed).toMatchObject({
      state: 'correcting',
      escalations: [],
      feedback: [{ expected: expect.stringContaining('beta') }],
    });
    expect(failed.verification.checks.map(({ question }) => question)).toEqual([undefined, QUESTION, undefined]);
    const broken = await submitted({ type: 'faulty', how: 'returns true' }, note().criterion);
    for (const { id } of [failed, broken]) await refusal(operator.approve(id, { reason }), 'wrong_state', 'override');
  });

  test('is checked again by a retry or an amendment, which may settle it or ask something else', async () => {
    const { write, criterion } = note();
    const { id } = await submitted(criterion);
    write('perhaps');
    await operator.retry(id, { reason });
    await reaches(id, { escalations: [{ detail: expect.stringContaining('Is "perhaps" right?') }] });
    await operator.amend(id, { reason, criteria: [note('right').criterion] });
    await reaches(id, { state: 'verified', escalations: [], verification: { decided_by: null } });
  });

  test('ends a wait under `within`', async () => {
    const { write, criterion } = note('wrong', { within: '1h' });
    const id = await create({ criteria: [criterion] });
    await ada.complete(id, { result: 'alpha', wait: 0 });
    await reaches(id, { waiting_until: expect.any(String) });
    write('maybe');
    await reaches(id, { waits: { on: 'person', detail: QUESTION } });
  });

  test('cannot be approved while another check still has time', async () => {
    const id = await create({ criteria: [note().criterion, note('wrong', { within: '1h' }).criterion] });
    await ada.complete(id, { result: 'alpha', wait: 0 });
    await reaches(id, { waiting_until: expect.any(String), escalations: [] });
    await refusal(operator.approve(id, { reason }), 'wrong_state', 'override');
  });

  test('shows its question in a dry run, unless the work cannot remove its cause', async () => {
    expect(await look(note().criterion)).toMatchObject({ status: 'skipped', question: QUESTION });
    expect(await look({ type: 'human_review' })).not.toHaveProperty('question');
  });

  test('has its question masked, cut, and removed by a redaction', async () => {
    const token = `ghp_${'a1B2'.repeat(9)}`;
    const task = await submitted(note(`marmalade ${token} ${'x '.repeat(2000)}`).criterion);
    expect(JSON.stringify(task)).not.toContain(token);
    expect(task.verification.checks[0].question).toHaveLength(1000);

    await operator.approve(task.id, { reason });
    await operator.redact(task.id, { reason });
    for (const table of ['tasks', 'events', 'verifications', 'escalations', 'requests']) {
      const { rows } = await db.query(`select from countersign.${table} r where r::text like '%marmalade%'`);
      expect({ table, rows }).toEqual({ table, rows: [] });
    }
    expect((await operator.get(task.id)).verification.checks).toMatchObject([{ answered_by: 'olga' }]);
  });
});

test.each([
  ['wrong', { status: 'fail' }],
  ['right', { status: 'skipped', question: QUESTION }],
  ['maybe', { status: 'skipped', question: QUESTION }],
  ['perhaps', { status: 'skipped', question: `${QUESTION} Is "perhaps" right?` }],
])('a guard that asks runs again after a command that makes it "%s"', async (text, check) => {
  const { path, write, criterion } = note('right', { guard: true });
  const id = await create({ criteria: [criterion, { type: 'command', run: `echo ${text} > ${path}` }] });
  await ada.claim(id);
  write('maybe');
  expect((await ada.complete(id, { result: 'alpha' })).verification.checks[0]).toMatchObject(check);
});

test.each([
  [{ type: 'human_review' }, 'Is the work right?'],
  [{ type: 'human_review', prompt: 'Is it clear?' }, 'Is it clear?'],
  [{ type: 'human_review', prompt: 'A calm tone' }, 'Does the work meet this: "A calm tone"?'],
  [{ type: 'llm_eval', prompt: 'It is polite.' }, 'Does the work meet this: "It is polite."?'],
  [{ type: 'faulty', how: 'skips' }, 'Does the work meet this: "the best"?'],
])('%j asks', async (criterion, question) => {
  const { id, waits } = await submitted(criterion);
  expect(waits).toEqual({ on: 'person', detail: question });
  expect((await operator.approve(id, { reason })).verification.checks).toMatchObject([{ status: 'pass', question }]);
});

test.each(['passes and asks', 'asks nothing'])('a plug-in that %s gives an error', async (how) => {
  const check = await look({ type: 'faulty', how });
  expect(check).toMatchObject({ status: 'error', observed: expect.stringContaining('question') });
  expect(check).not.toHaveProperty('question');
});
