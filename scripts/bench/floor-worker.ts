import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
  taskQueue: 'floor',
  workflowsPath: fileURLToPath(new URL('floor-workflow.ts', import.meta.url)),
  activities: { nothing: async () => {} },
});
console.log('started');
await worker.run();
