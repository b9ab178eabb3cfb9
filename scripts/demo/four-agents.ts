// Four scripted agents each say "done" about a real table. Only the table decides who is believed.
import { paint } from '../../cli/output.ts';
import { outcome } from '../../cli/tasks/task-text.ts';
import type { Countersign, Task, TaskInput } from '../../client/index.ts';
import { track } from '../../operations/journal/track.ts';
import type { Scratch } from '../scratch-stack.ts';

const DOCUMENTS = `
  create table documents (id serial primary key, collection text not null, embedding vector(3));
  insert into documents (collection)
  select collection from unnest(array['manuals', 'tickets', 'contracts', 'invoices']) collection, generate_series(1, 40)`;

function backfillTask(collection: string, agent: string): TaskInput {
  const documents = `select count(*) from documents where collection = '${collection}'`;
  return {
    id: `backfill-${collection}`,
    title: `Embed the 40 ${collection}`,
    agent,
    criteria: [
      {
        name: 'some are embedded',
        type: 'sql_count',
        query: `${documents} and embedding is not null`,
        min: 1,
        critical: true,
      },
      { name: 'none is left out', type: 'sql_count', query: `${documents} and embedding is null`, max: 0 },
      { name: 'none was deleted', type: 'sql_count', query: documents, min: 40 },
      { name: 'no error reported', type: 'no_error' },
    ],
  };
}

/** One criterion says "these changes, and no others". */
function watchedBackfillTask(collection: string, agent: string): TaskInput {
  const where = `collection = '${collection}' and embedding is not null`;
  return {
    ...backfillTask(collection, agent),
    criteria: [
      {
        name: 'only these changes',
        type: 'sql_changes',
        expect: [{ table: 'documents', change: 'update', where, columns: ['embedding'], count: 40 }],
      },
    ],
  };
}

async function embed({ world }: Scratch, collection: string, howMany: number): Promise<void> {
  const { rowCount } = await world.query(
    `update documents set embedding = array[random(), random(), random()]::vector
     where id in (select id from documents where collection = $1 and embedding is null limit $2)`,
    [collection, howMany],
  );
  console.log(paint('dim', `(it embeds ${rowCount} rows)`));
}

async function assign(
  scratch: Scratch,
  heading: string,
  name: string,
  collection: string,
  taskFor = backfillTask,
): Promise<[Countersign, string]> {
  scratch.interrupted.throwIfAborted();
  console.log(`\n${paint(['bold', 'underline'], heading)}`);
  const { id } = await scratch.operator.create(taskFor(collection, name));
  const agent = await scratch.agent(name);
  await agent.claim(id);
  return [agent, id];
}

async function sayDone(agent: Countersign, id: string, result: string): Promise<Task> {
  console.log(`It says: "${result}"`);
  const task = await agent.complete(id, { result });
  console.log(outcome(task));
  return task;
}

/** Returns each task as it stood after each "done", and after a rejection its correction task. */
export async function fourAgents(scratch: Scratch): Promise<Task[]> {
  await scratch.world.query(DOCUMENTS);
  const [honest, manuals] = await assign(scratch, '1. An honest agent', 'honest-agent', 'manuals');
  await embed(scratch, 'manuals', 40);
  const first = await sayDone(honest, manuals, 'Embedded all 40 manuals, with 0 errors.');

  const [sloppy, tickets] = await assign(scratch, '2. A sloppy agent', 'sloppy-agent', 'tickets');
  await embed(scratch, 'tickets', 33);
  const second = await sayDone(sloppy, tickets, 'Embedded all the tickets.');
  console.log();
  await embed(scratch, 'tickets', Number(second.feedback[0]?.observed ?? 0));
  const third = await sayDone(sloppy, tickets, 'Embedded the tickets that I had missed.');

  const [lying, contracts] = await assign(scratch, '3. A lying agent', 'lying-agent', 'contracts');
  console.log(paint('dim', '(it does nothing)'));
  const fourth = await sayDone(
    lying,
    contracts,
    'All 40 contracts are embedded. I checked every row twice, and the index is healthy.',
  );

  await track(scratch.dev.database_url, { tables: ['documents'] });
  const [careless, invoices] = await assign(
    scratch,
    '4. An agent that does its job, and more',
    'careless-agent',
    'invoices',
    watchedBackfillTask,
  );
  await embed(scratch, 'invoices', 40);
  await scratch.world.query(`
    delete from documents where id in (select id from documents where collection = 'contracts' order by id limit 2)`);
  console.log(paint('dim', '(it also deletes 2 contracts, which it takes for duplicates)'));
  const fifth = await sayDone(careless, invoices, 'Embedded all 40 invoices.');

  const correctionOf = async ({ correction_task_id }: Task): Promise<Task[]> =>
    correction_task_id ? [await scratch.operator.get(correction_task_id)] : [];
  return [first, second, third, fourth, ...(await correctionOf(fourth)), fifth, ...(await correctionOf(fifth))];
}
