import type { Escalation, Recollection } from '../../client/index.ts';
import { clip, paint, printable } from '../output.ts';

const label = ({ heuristic }: { heuristic: boolean }): string => (heuristic ? ' (heuristic)' : '');

export function matchLines(found: Recollection): string[] {
  const { task_id, attempt, similarity, verdict, title, agent, result, feedback, ended } = found;
  const where = ended.task_id === task_id ? '' : ` in ${ended.task_id}`;
  const by = ended.decided_by === null ? '' : ` by ${ended.decided_by}`;
  const account = ended.account && ended.account !== result ? `: ${ended.account}` : '';
  return [
    `${similarity.toFixed(2)}  ${paint('bold', task_id)}  ${verdict ?? 'no verdict'}${label(found)} on attempt ${attempt}  ${clip(title, 100)}`,
    `      ${clip(`${agent} said: ${result}`, 160)}`,
    ...feedback.map(({ name, observed }) => `      ${clip(`failed ${name}: ${observed}`, 160)}`),
    `      ${clip(`now ${ended.state}${label(ended)}${where}${by}${account}`, 160)}`,
  ];
}

export function escalationLines({ reason, detail, similar_failures }: Escalation): string[] {
  const similar = similar_failures.flatMap(matchLines).map((line) => `    ${line}`);
  return [
    `  ${reason}: ${printable(detail)}`,
    ...(similar.length > 0 ? ['  Similar failures from before:', ...similar] : []),
  ];
}
