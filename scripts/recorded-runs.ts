import { readFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { parse } from '../core/contract/parse.ts';
import { messageOf, refuse } from '../core/errors.ts';
import type { BuiltInCriterion } from '../criteria/registry.ts';
import { BUILT_IN } from '../criteria/registry.ts';

// A recorded criterion's `role` (outcome or guard) becomes its name.
const recordedCriteria = z
  .array(z.looseObject({ role: z.string().optional() }))
  .transform(
    (list) =>
      BUILT_IN.parse(
        list.map(({ role, ...rest }, index) => ({ name: `${role ?? 'check'} ${index + 1}`, ...rest })),
      ) as BuiltInCriterion[],
  );

const recordedRun = z.object({
  id: z.string(),
  agent: z.string(),
  instruction: z.string(),
  /** SQL that repeats what the agent really changed. */
  effects: z.array(z.string()),
  result: z.string(),
  criteria: recordedCriteria,
  truth: z.enum(['done', 'not_done']),
});

export type RecordedRun = z.output<typeof recordedRun>;

export interface Recording {
  name: string;
  /** The database as the agents found it. */
  baseSql: string;
  runs: RecordedRun[];
}

export async function readRecording(folder: string): Promise<Recording> {
  const read = (name: string): Promise<string> =>
    readFile(join(folder, name)).then(
      (bytes) => new TextDecoder().decode(bytes),
      (error) => refuse('invalid', `${folder} has to hold base.sql and cases.jsonl: ${messageOf(error)}`),
    );
  const runs = (await read('cases.jsonl')).split('\n').flatMap((line, index) => {
    try {
      return line.trim() === '' ? [] : [parse(recordedRun, JSON.parse(line))];
    } catch (error) {
      return refuse('invalid', `${join(folder, 'cases.jsonl')}, line ${index + 1}: ${messageOf(error)}`);
    }
  });
  if (runs.length === 0) refuse('invalid', `${join(folder, 'cases.jsonl')} holds no run.`);
  return { name: basename(resolve(folder)), baseSql: await read('base.sql'), runs };
}
