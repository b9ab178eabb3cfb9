import { z } from 'zod';
import { anyCriterion } from './criteria.ts';
import { strictObject } from './parse.ts';
import { cheat } from './probe.ts';
import type { Project } from './project.ts';
import { actorName, exactText, filledText, path, relativePath, runnerName, taskId } from './values.ts';

export const [MAX_ROWS, DEFAULT_ROWS, MAX_VALUE_LENGTH] = [200, 50, 1000];
const MAX_TEXT_LENGTH = 20_000;

const source = exactText.max(64).optional().describe('The name of a source. Left out, it is the default one.');
const place = { workspace: path.optional(), runner: runnerName.optional() };

/** The tools that look at the world, for a model or a person who writes criteria. Each is `POST /v1/inspect/<name>`. */
export const INSPECTIONS = {
  describe_source: {
    description: "List a database's tables with their columns and keys, and whether sql_changes can watch them.",
    input: strictObject({
      source,
      table: filledText.max(200).optional().describe('Only tables with this in their name.'),
    }),
    output: z.object({
      sources: z.array(z.string()).describe('The names of all sources.'),
      tables: z.array(
        z.object({
          name: z.string(),
          kind: z.enum(['table', 'view']),
          tracked: z.boolean(),
          key: z.array(z.string()),
          columns: z.array(z.string()).describe('Each with its type.'),
        }),
      ),
      more: z.boolean(),
    }),
  },
  query_source: {
    description: `Run one SELECT, read-only. Gives at most ${MAX_ROWS} rows, and ${MAX_VALUE_LENGTH} characters of a value.`,
    input: strictObject({
      sql: filledText.max(MAX_TEXT_LENGTH),
      source,
      limit: z
        .int()
        .min(1)
        .max(MAX_ROWS, `at most ${MAX_ROWS} rows`)
        .optional()
        .describe(`${DEFAULT_ROWS} by default.`),
    }),
    output: z.object({
      columns: z.array(z.string()).describe('Empty if there is no row.'),
      rows: z.array(z.array(z.string().nullable())),
      more: z.boolean(),
    }),
  },
  list_files: {
    description: "List the workspace's files, without those that git ignores or that usually hold secrets.",
    input: strictObject({ glob: relativePath.optional().describe('A glob or a folder.'), ...place }),
    output: z.object({ files: z.array(z.string()), more: z.boolean() }),
  },
  read_file: {
    description: 'Read the start of a text file that list_files shows.',
    input: strictObject({ path: relativePath, ...place }),
    output: z.object({ text: z.string(), more: z.boolean() }),
  },
};

export type Inspection = keyof typeof INSPECTIONS;
export const INSPECTION_NAMES = Object.keys(INSPECTIONS) as Inspection[];
export type InspectionInput<Name extends Inspection> = z.output<(typeof INSPECTIONS)[Name]['input']>;
export type InspectionOutput<Name extends Inspection> = z.output<(typeof INSPECTIONS)[Name]['output']>;

const sentProject = strictObject({
  checks: z.record(z.string(), z.array(anyCriterion)).default({}),
  use: z.array(z.string()).default([]),
  criteria: z.array(anyCriterion).default([]),
  fields: z.record(z.string(), z.unknown()).default({}),
});
export type SentProject = z.output<typeof sentProject>;

export const draftRequest = strictObject({
  text: filledText
    .max(MAX_TEXT_LENGTH, `at most ${MAX_TEXT_LENGTH} characters`)
    .optional()
    .describe('The task, in words.'),
  task_id: taskId.optional().describe('Instead of `text`: a stored task.'),
  ...place,
  project: sentProject
    .optional()
    .describe('From countersign.yaml: its `checks`, and of its defaults `use`, `criteria` and the other `fields`.'),
  run_commands: z.boolean().optional().describe('Let the probe run commands that the model wrote.'),
}).refine(
  ({ text, task_id }) => (text === undefined) !== (task_id === undefined),
  'needs text or task_id, and not both',
);
export type DraftRequest = z.output<typeof draftRequest>;
export type DraftInput = z.input<typeof draftRequest>;

export const draft = z
  .object({
    task: z
      .record(z.string(), z.unknown())
      .nullable()
      .describe('Ready for `POST /v1/tasks`. Null if the model cannot tell.'),
    file: z.string().nullable().describe('The same as a task file, with `use` kept and the assumptions as comments.'),
    assumptions: z.array(z.string()),
    cannot_tell: z.string().nullable().describe('Why there is no task.'),
    cheats: z.array(cheat),
    warnings: z.array(z.string()),
    unrun_commands: z.array(z.string()).describe('The commands that the model wrote, unless `run_commands` was set.'),
    model: z.string(),
    usage: z.object({ steps: z.int(), tokens: z.int() }),
  })
  .meta({ id: 'Draft' });
export type Draft = z.output<typeof draft>;

export const draftPrompt = z.object({ prompt: z.string() });

export function toSentProject({ name, tester, checks, ...rest }: Project): SentProject {
  return { ...rest, checks: Object.fromEntries(checks) };
}

export const missingRequest = strictObject({ agent: actorName.optional().describe('Only the tasks of this agent.') });
export type MissingRequest = z.output<typeof missingRequest>;

const worksheetGroup = z
  .object({
    agent: z.string().nullable(),
    stage: z.enum(['open', 'started', 'finished']).describe('Only an open task can still get a baseline.'),
    tasks: z.array(z.object({ id: z.string(), title: z.string() })),
    criteria: z.array(anyCriterion).describe('What is proposed. Empty if nothing is safe to propose.'),
    suggestions: z.array(anyCriterion).describe('Criteria that need a person to adapt them. The notes say why.'),
    source: z.enum(['siblings', 'model']).nullable(),
    siblings: z.array(z.string()).describe('Some of the verified tasks that the criteria or suggestions come from.'),
    notes: z.array(z.string()),
  })
  .meta({ id: 'WorksheetGroup' });
export type WorksheetGroup = z.output<typeof worksheetGroup>;

export const worksheet = z.object({
  groups: z.array(worksheetGroup),
  more: z.int().describe('Unfinished tasks without criteria that did not fit in this worksheet.'),
  final: z.int().describe('Tasks without criteria that have ended, and cannot be amended.'),
});
export type Worksheet = z.output<typeof worksheet>;
