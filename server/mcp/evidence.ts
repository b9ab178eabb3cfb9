import { z } from 'zod';
import { refuse } from '../../core/errors.ts';
import { evidenceText } from '../../core/task/evidence-text.ts';
import { listSome, storable } from '../../core/text.ts';
import { answer, type RegisterTool, type TaskApi } from './answers.ts';

/** In characters. An answer has its text twice, and clients refuse or cut one of much over 10,000 tokens. */
const PAGE_LENGTH = 16_000;

const input = z.object({
  task_id: z.string(),
  attempt: z.int().min(1).optional().describe('By default the last.'),
  check: z.string().optional().describe('Only the check with this name.'),
  offset: z.int().optional().describe('Characters to skip. Below zero, from the end.'),
});
const output = z.object({ message: z.string(), next_offset: z.int().nullable() });

export function addEvidence(tool: RegisterTool, api: TaskApi): void {
  const description = 'Read what the checks of an attempt saw: whole output, failed tests, rows and the patch.';
  tool('show_evidence', ['read', description, { output, isReadOnly: true }], input, async (given) => {
    const { task_id, attempt, check, offset = 0 } = given;
    const evidence = await api.request('GET /v1/tasks/{id}/evidence', { id: task_id, input: { attempt } });
    const checks = evidence.checks.filter(({ name }) => name === check);
    if (check !== undefined && checks.length === 0 && evidence.attempt !== null) {
      const names = evidence.checks.map(({ name }) => `"${name}"`);
      refuse('not_found', `There is no such check. The checks are ${listSome(names, 20)}.`);
    }
    const text = evidenceText(check === undefined ? evidence : { ...evidence, patch: null, checks });
    const start = Math.min(offset < 0 ? Math.max(text.length + offset, 0) : offset, text.length);
    const end = Math.min(start + PAGE_LENGTH, text.length);
    const next_offset = end < text.length ? end : null;
    const more = next_offset === null ? '' : ` For more, call show_evidence again with offset ${next_offset}.`;
    const position = end - start < text.length ? `\n\n[Characters ${start} to ${end} of ${text.length}.${more}]` : '';
    return answer(storable(text.slice(start, end)) + position, { next_offset });
  });
}
