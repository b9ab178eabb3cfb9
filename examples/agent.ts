// An agent on the typed client. It is careless at first, and learns from the feedback.
import { writeFile } from 'node:fs/promises';
import { createClient, type Feedback, type Task } from 'countersign';

const countersign = createClient({
  url: process.env.COUNTERSIGN_URL ?? '',
  token: process.env.COUNTERSIGN_TOKEN ?? '',
});

/** Your model goes here. */
async function work(feedback: Feedback[]): Promise<string> {
  await writeFile('report.md', feedback.length > 0 ? '# Findings\n\nAll is well.\n' : 'To do\n');
  return 'Wrote the report';
}

const claimed = await countersign.next();
if (!claimed) throw new Error('No task is ready. examples/README.md shows how to create one.');

let task: Task = claimed;
do {
  task = await countersign.complete(task.id, { result: await work(task.feedback), claim_id: claimed.claim_id });
  console.log(task.verification?.verdict ?? 'No verdict yet', task.feedback);
} while (task.state === 'correcting' && task.attempts_left > 0);

process.exitCode = task.state === 'verified' ? 0 : 1;
