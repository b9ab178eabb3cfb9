// An agent that is itself a Temporal workflow, in Countersign's namespace. It needs no token.
import { getExternalWorkflowHandle, proxyActivities, workflowInfo } from '@temporalio/workflow';

const { writeReport } = proxyActivities<{ writeReport(): Promise<string> }>({ startToCloseTimeout: '1m' });

export async function reportWriter(taskId: string): Promise<void> {
  const result = await writeReport();
  // With a request_id, a workflow that is reset or retried still makes one attempt.
  const completion = { agent: 'report-writer', result, request_id: workflowInfo().workflowId };
  await getExternalWorkflowHandle(`task:${taskId}`).signal('complete', completion);
}
