import { aborted } from '../../cli/exit.ts';
import { fields, paint } from '../../cli/output.ts';
import { taskTable } from '../../cli/tasks/task-text.ts';
import { withScratchStack } from '../scratch-stack.ts';
import { adoption } from './adoption.ts';
import { fourAgents } from './four-agents.ts';

await withScratchStack(async (scratch) => {
  // The adoption demo runs first, so that its audits count only the imported table.
  console.log(`\n${paint(['bold', 'inverse'], ' Part one: a task table that nobody was checking ')}`);
  const adopted = await adoption(scratch);

  console.log(`\n${paint(['bold', 'inverse'], ' Part two: four agents say "done" ')}`);
  const moments = await fourAgents(scratch);
  const tasks = [...new Map(moments.map((task) => [task.id, task])).values()];
  console.log(`\n${taskTable(tasks)}`);

  const states = moments.map(({ state }) => state).join();
  if (!adopted || states !== 'verified,correcting,verified,rejected,pending,rejected,pending') {
    console.error('\nThat is not how it should have gone.');
    return 1;
  }
  if (process.stdout.isTTY) {
    const { dev, folder } = scratch;
    const links = fields({
      Dashboard: `${dev.api_url} (sign in with ${dev.operator_token})`,
      'Temporal Web UI': dev.temporal_ui_url,
      'The lie': tasks.find((task) => task.state === 'rejected')?.workflow_url,
      API: `${dev.api_url}/openapi.json`,
      CLI: `npx countersign --dir ${folder} audit`,
    });
    console.log(['\nIt is all still running:', ...links, '\nCtrl-C stops it and deletes the demo data.'].join('\n'));
    await aborted(scratch.interrupted);
  }
  return 0;
});
