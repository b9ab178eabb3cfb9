import { dirname } from 'node:path';
import { afterAll, expect, inject, test } from 'vitest';
import { choosePort } from '../../../cli/dev/ports.ts';
import { startTemporal } from '../../../cli/dev/temporal.ts';
import { replay } from '../../support/histories.ts';
import { scratchFolder, startProduct } from '../../support/product.ts';

const options = {
  bin: dirname(inject('backends').temporalCli),
  folder: await scratchFolder(),
  port: await choosePort('api', {}),
  uiPort: await choosePort('api', {}),
};
const start = () => startTemporal(options, new AbortController().signal);
let temporal = await start();
afterAll(() => temporal.stop());
const { ada, db, create, reaches, workflow } = await startProduct({
  configure: async () => ({ TEMPORAL_ADDRESS: temporal.address }),
});

// Temporal forgets the workflow task of an update when it restarts. SDK 1.24 then gave that task's results to the next one.
test('a step that outlives a restart of Temporal leaves a history that replays', async () => {
  const id = await create();
  const types = async () => (await workflow(id).fetchHistory()).events.map(({ attributes }) => attributes);
  await expect.poll(types).toContain('markerRecordedEventAttributes');
  const holder = await db.connect();
  await holder.query('begin; lock countersign.tasks in exclusive mode');
  const claiming = ada.claim(id).catch(() => {});
  const waiting = `select from pg_stat_activity where datname = current_database() and wait_event = 'relation' and query like '%for no key update%'`;
  await expect.poll(async () => (await db.query(waiting)).rowCount).toBeGreaterThan(0);

  process.kill(temporal.pid, 'SIGKILL');
  await temporal.ended.catch(() => {});
  temporal = await start();
  await expect.poll(() => workflow(id).signal('reload')).toBeUndefined();
  await expect.poll(async () => (await types()).slice(-3)).toContain('workflowTaskStartedEventAttributes');
  await holder.query('commit');
  holder.release();
  await claiming;

  await ada.complete(id, { result: 'alpha beta' });
  await reaches(id, { state: 'verified', attempts: 1 });
  await workflow(id).result();
  await expect(replay(await workflow(id).fetchHistory())).resolves.toBeUndefined();
});
