import { expect, test } from 'vitest';
import { heldCommand } from '../../support/held-commands.ts';
import { refusal, startProduct } from '../../support/product.ts';

const { db, url, operator, ada, workspace, create, reaches, events, escalated, workflow } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: '1' }),
});

/** 256 KiB, and six times that as JSON. */
const LARGE_RESULT = '\u0001'.repeat(256 * 1024);

async function underReview() {
  const command = heldCommand(workspace);
  const id = await create({ criteria: [command.criterion] });
  await ada.claim(id);
  command.hold();
  await ada.complete(id, { result: 'done', wait: 0 });
  await expect.poll(command.started).not.toEqual([]);
  return { id, ...command };
}

test('completions that are refused during a review are recorded, and stay out of the history', async () => {
  const { id, release } = await underReview();
  for (let sent = 0; sent < 3; sent++) await refusal(ada.complete(id, { result: LARGE_RESULT }), 'wrong_state');
  expect(await events(id, 'completion_refused')).toHaveLength(3);
  expect((await workflow(id).describe()).historySize).toBeLessThan(LARGE_RESULT.length);
  release();
  await reaches(id, { state: 'verified', attempts: 1 });
});

test('a history that signals fill during a review is continued as new, and the verdict still comes', async () => {
  const { id, release } = await underReview();
  const { runId } = await workflow(id).describe();
  for (let sent = 1; sent <= 17; sent++) {
    await workflow(id).signal('complete', { agent: 'ada', result: LARGE_RESULT });
    await expect.poll(() => events(id, 'completion_refused')).toHaveLength(sent);
  }
  await expect.poll(async () => (await workflow(id).describe()).runId).not.toBe(runId);
  release();
  await reaches(id, { state: 'verified', attempts: 1 });
});

test('checks that are due for too long turn /healthz red and are escalated, until their verdict', async () => {
  const red = async () => (await (await fetch(`${url}/healthz`)).json()).checks.filter(({ ok }) => !ok);
  const { id, release } = await underReview();
  const dueSince = (minutes) =>
    db.query(
      `update countersign.tasks set revision = revision + 1, review = jsonb_set(review, '{due_at}', to_jsonb($2::text)) where id = $1`,
      [id, new Date(Date.now() - minutes * 60_000).toISOString()],
    );
  // Within the command's own timeout.
  await dueSince(9);
  await expect.poll(red).toEqual([]);

  await dueSince(7 * 60);
  await expect.poll(red).toMatchObject([{ name: 'progress', cause: expect.stringContaining('should have ended') }]);
  expect((await operator.sweep()).escalated.ids).toEqual([id]);
  expect(await escalated(id)).toEqual(['check_error']);

  release();
  await reaches(id, { state: 'verified', escalations: [] });
  await expect.poll(red).toEqual([]);
});
