// What tsc leaves undone: the workflow bundle, and the mode of the command.
import { chmod, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { WORKFLOW_BUNDLE } from '../src/workers/runtime.ts';

const built = (path: string): string => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));

const { code } = await bundleWorkflowCode({
  workflowsPath: built('workflows/index.js'),
  payloadConverterPath: built('workflows/payload-converter.js'),
  logger: new DefaultLogger('WARN'),
});
await chmod(built('cli/main.js'), 0o755);
await writeFile(WORKFLOW_BUNDLE, code);
