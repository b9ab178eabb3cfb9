// Runs the workflow beside this file on a worker of its own. Stop it and start it again: the wait goes on.
import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';

const [workflowId = 'weekly'] = process.argv.slice(2);
const taskQueue = 'publishers';

const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233' });
const workflowsPath = fileURLToPath(new URL('workflows.ts', import.meta.url));
const worker = await Worker.create({ connection, taskQueue, workflowsPath });
const handle = await new Client({ connection }).workflow.start('publishReport', {
  workflowId,
  workflowIdConflictPolicy: 'USE_EXISTING',
  taskQueue,
  args: [process.env.COUNTERSIGN_TASK_QUEUE],
});
console.log(`Waiting for an agent to do the task ${workflowId}-report.`);
console.log(await worker.runUntil(handle.result()));
await connection.close();
