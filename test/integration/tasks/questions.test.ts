import { describe, expect, test } from 'vitest';
import { notesIn, PLUGIN, QUESTION } from '../../support/notes.ts';
import { importOldRows } from '../../support/old-rows.ts';
import { refusal, says, startProduct, unique } from '../../support/product.ts';
import { createRepository } from '../../support/repository.ts';

const { operator, ada, bob, db, create, look, events, escalated, reaches, workspace } = await startProduct({
  configure: () => ({
    COUNTERSIGN_PLUGINS: PLUGIN,
    COUNTERSIGN_ALLOW_COMMANDS: 'true',
  }),
});
const reason = 'I looked';
const statuses = (task) => task.verification.checks.map((check) => check.status);

const note = notesIn(workspace);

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

test('a check that asks before the work has not passed before it', async () => {
  const { write, criterion } = note();
  const id = await create({ criteria: [criterion] });
  expect((await ada.claim(id)).baseline).toMatchObject({ passed_before_work: false });
  write('right');
  expect((await ada.complete(id, { result: 'alpha' })).state).toBe('verified');
});

test('an answer counts for the gate, and a dry run that asked does not stand in for the verdict', async () => {
  const repository = createRepository(workspace, { note: 'wrong' });
  const criteria = [{ type: 'note_is_right', path: 'note' }];
  const id = await create({ commit: true, workspace: repository.name, criteria });
  await ada.claim(id);
  const commit = repository.commit({ note: 'maybe' });
  await ada.check(id, { result: 'alpha' });
  expect((await ada.complete(id, { result: 'alpha' })).verification.checks).toMatchObject([
    { question: QUESTION, observed: 'a note of 5 characters' },
  ]);
  expect((await operator.gate({ commit })).passes).toBe(false);
  await operator.approve(id, { reason });
  expect((await operator.gate({ commit })).passes).toBe(true);
});

test('old work that asks is approved without an override', async () => {
  const { id } = await importOldRows(operator, { old: {} });
  await operator.amend(id('old'), { reason, criteria: [note().criterion] });
  await reaches(id('old'), { waits: { detail: QUESTION }, verification: { old_work: true } });
  expect((await operator.approve(id('old'), { reason })).state).toBe('verified');
});

test('Postgres refuses to verify a task whose question is open', async () => {
  const { id } = await submitted(note().criterion);
  const verify = db.query(`update countersign.tasks set state = 'verified' where id = $1`, [id]);
  await expect(verify).rejects.toThrow('without evidence');
  const pass = db.query(
    `insert into countersign.verifications (task_id, attempt, criteria_revision, verdict, checks, at)
     select task_id, attempt, criteria_revision, 'PASS', checks, at from countersign.verifications where task_id = $1`,
    [id],
  );
  await expect(pass).rejects.toThrow('a_pass_passed_every_check');
});

test('under holds_for an answer stands, a new question settles nothing, and a failure is a regression', async () => {
  const { write, criterion } = note('maybe', { holds_for: '30d' });
  const { id } = await submitted(criterion);
  await operator.approve(id, { reason });
  const recheck = async (text) => {
    write(text);
    await operator.sweep();
    return (await operator.get(id)).rechecks.status;
  };
  expect([await recheck('maybe'), await recheck('later'), await recheck('wrong')]).toEqual([
    'holds',
    'error',
    'regressed',
  ]);
  expect((await events(id, 'rechecked'))[1].summary).toContain('not settled: Is "later" right?');
});

test('each new question of a recheck is escalated once', async () => {
  const { write, criterion } = note('right', { holds_for: '30d' });
  const { id } = await submitted(criterion);
  for (const text of ['later', 'later', 'soon']) {
    write(text);
    await operator.sweep();
    expect((await operator.get(id)).escalations).toMatchObject([
      { reason: 'check_error', detail: expect.stringContaining(`reopen it: Is "${text}" right?`) },
    ]);
  }
  expect(await events(id, 'escalated')).toHaveLength(2);
});

test('the probe counts a cheat that meets a question as caught', async () => {
  const { cheats } = await operator.probe({ title: 'A note', criteria: [note().criterion] });
  expect(cheats).toMatchObject([{ name: 'do_nothing', passes: false, detail: expect.stringContaining(QUESTION) }]);
});

test('the audit counts the verdicts that needed a person, and no question as a false claim', async () => {
  const label = unique('label');
  const complete = async (criterion) =>
    (await bob.complete(await create({ labels: [label], criteria: [says('alpha'), criterion] }), { result: 'alpha' }))
      .id;
  const before = (await operator.audit()).needed_a_person;
  await complete(note('right').criterion);
  await complete(note().criterion);
  await operator.approve(await complete(note().criterion), { reason });
  await operator.reject(await complete(note().criterion), { reason });
  // A rejection of work that has failed answers nothing.
  await operator.reject(await complete(note('wrong').criterion), { reason });

  for (const query of [{ label }, { label, since: '1h' }]) {
    const audit = await operator.audit({ ...query, markdown: true });
    expect(audit).toMatchObject({ needed_a_person: 2, false_claims: [{ agent: 'bob', claims: 4, false_claims: 2 }] });
    expect(audit.markdown).toContain('| Verdicts that needed a person | 2 of 5 (40%) |');
  }
  expect((await operator.audit()).needed_a_person).toBe(before + 2);
  await db.query('select countersign.recount()');
  expect((await operator.audit()).needed_a_person).toBe(before + 2);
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
