import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { parse } from '../core/contract/parse.ts';
import { messageOf, refuse } from '../core/errors.ts';
import { packagePath } from '../core/package.ts';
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
  criteria: recordedCriteria.optional(),
  truth: z.enum(['done', 'not_done']),
});

/** `criteria` is null where the model could not tell. */
const draft = z.object({ id: z.string(), criteria: z.array(z.unknown()).nullable() });

export type RecordedRun = Omit<z.output<typeof recordedRun>, 'criteria'> & { criteria: BuiltInCriterion[] | null };

export interface Recording {
  name: string;
  /** The database as the agents found it. */
  baseSql: string;
  runs: RecordedRun[];
  /** The runs came without criteria, and have a model's drafts. */
  isDrafted: boolean;
}

export async function readRecording(folder: string): Promise<Recording> {
  const name = basename(resolve(folder));
  const wanted = `${folder} has to hold base.sql and cases.jsonl`;
  const runs = await readLines(join(folder, 'cases.jsonl'), recordedRun, wanted);
  if (runs.length === 0) refuse('invalid', `${join(folder, 'cases.jsonl')} holds no run.`);
  const baseSql = await readText(join(folder, 'base.sql'), wanted);
  const isDrafted = runs.every(({ criteria }) => criteria === undefined);

  const own = join(folder, 'drafts.jsonl');
  const path = existsSync(own) ? own : packagePath(`scripts/model-drafted/${name}.jsonl`);
  const drafts = isDrafted ? await readLines(path, draft, `Runs without criteria need ${own}`) : [];
  const draftFor = (id: string): RecordedRun['criteria'] => {
    const { criteria } =
      drafts.find((line) => line.id === id) ?? refuse('invalid', `${id} has no criteria, and no draft.`);
    return criteria && (BUILT_IN.parse(criteria) as BuiltInCriterion[]);
  };
  return {
    name,
    baseSql,
    isDrafted,
    runs: runs.map((run) => ({ ...run, criteria: run.criteria ?? draftFor(run.id) })),
  };
}

export async function readLines<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
  wanted: string,
): Promise<z.output<Schema>[]> {
  return (await readText(path, wanted)).split('\n').flatMap((line, index) => {
    try {
      return line.trim() === '' ? [] : [parse(schema, JSON.parse(line))];
    } catch (error) {
      return refuse('invalid', `${path}, line ${index + 1}: ${messageOf(error)}`);
    }
  });
}

function readText(path: string, wanted: string): Promise<string> {
  return readFile(path).then(
    (bytes) => new TextDecoder().decode(bytes),
    (error) => refuse('invalid', `${wanted}: ${messageOf(error)}`),
  );
}
