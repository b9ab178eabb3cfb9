import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, NativeConnection, Worker } from '@temporalio/worker';
import { withoutStacks } from '../../workers/pollers.ts';

const workflowsPath = fileURLToPath(new URL('./floor-workflow.ts', import.meta.url));
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
  taskQueue: 'floor',
  // Tuned like Countersign's own bundle, or the comparison would favour Countersign.
  workflowBundle: withoutStacks(await bundleWorkflowCode({ workflowsPath, preloadModules: [workflowsPath] })),
  activities: { nothing: async () => {} },
});
console.log('started');
await worker.run();
