import { expect, test } from 'vitest';
import { heldCommand } from '../../support/held-commands.ts';
import { refusal, startProduct } from '../../support/product.ts';

const { ada, workspace, create, reaches, events, workflow } = await startProduct({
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
