// A workflow of your own hands one step to an agent, and goes on only if that work is verified.
import { workflowInfo } from '@temporalio/workflow';
import { delegate } from 'countersign/workflow';

export async function publishReport(countersignQueue?: string): Promise<string> {
  const outcome = await delegate(
    {
      id: `${workflowInfo().workflowId}-report`,
      title: 'Write the findings to report.md',
      criteria: [{ type: 'file_exists', path: 'report.md', contains: '# Findings' }],
    },
    { taskQueue: countersignQueue },
  );
  return outcome.verified ? `Published the report by ${outcome.agent}.` : `Not published. ${outcome.summary}`;
}
