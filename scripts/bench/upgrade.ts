import pMap from 'p-map';
import { unfinishedTaskIds } from '../../store/tasks.ts';
import type { Cluster } from '../cluster.ts';
import { THREE_CRITERIA } from './implementations.ts';
import { millisecondsOf, type Row } from './measure.ts';

const OPEN_TASKS = 10_000;

/** Only the restart of workflows: the ledger is marked as another version's, and has no migration to apply. */
export async function upgrade({ operator, db, server, workers, run, interrupted: signal }: Cluster): Promise<Row[]> {
  const missing = Array.from({ length: OPEN_TASKS - (await unfinishedTaskIds(db)).length });
  await pMap(missing, () => operator.create({ title: 'Open', criteria: THREE_CRITERIA }), { concurrency: 4, signal });
  await Promise.all([server, ...workers].map((part) => part.stop()));
  await db.query(`update countersign.installation set version = 'earlier'`);

  let restarted = 0;
  const took = await millisecondsOf(async () => ({ restarted } = JSON.parse(await run('migrate', '--json'))));
  if (restarted < OPEN_TASKS) throw new Error(`migrate restarted ${restarted} of ${OPEN_TASKS} workflows.`);
  return [{ measure: 'migrate with 10,000 open tasks', value: took / 1000, unit: 's' }];
}
