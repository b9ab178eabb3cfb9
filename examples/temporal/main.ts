// Runs the workflow beside this file once, on a worker of its own.
import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';

const [taskId = 'first-report'] = process.argv.slice(2);
const taskQueue = 'report-writers';

async function writeReport(): Promise<string> {
  await writeFile('report.md', '# Findings\n\nAll is well.\n');
  return 'Wrote the report';
}

const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233' });
const workflowsPath = fileURLToPath(new URL('workflows.ts', import.meta.url));
const worker = await Worker.create({ connection, taskQueue, workflowsPath, activities: { writeReport } });
const { workflow } = new Client({ connection });
await worker.runUntil(workflow.execute('reportWriter', { workflowId: randomUUID(), taskQueue, args: [taskId] }));
await connection.close();
console.log(`Signalled. A signal gets no answer, so see: countersign task show ${taskId}`);
