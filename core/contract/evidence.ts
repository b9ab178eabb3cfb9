// What a verification keeps beside its checks, so that a reader can see what the checks saw.
import { z } from 'zod';
import { changedRow } from './changes.ts';
import { changedFile } from './git.ts';
import { check } from './responses.ts';

const place = z.object({
  path: z.string().describe('From the workspace.'),
  line: z.int().optional(),
});
export type Place = z.output<typeof place>;

const failedTest = z.object({
  name: z.string(),
  message: z.string(),
  place: place.optional(),
  output: z.string().describe('Its stack trace, and what it printed.'),
});
export type FailedTest = z.output<typeof failedTest>;

const checkEvidence = z.object({
  output: z.string().optional().describe("A command's output or a response's body. A cut in the middle is marked."),
  tests: z.array(failedTest).optional().describe('The tests that failed.'),
  rows: z.array(changedRow).optional().describe('The changed rows, starting with those that were not expected.'),
  places: z.array(place).optional().describe('The files or lines that the failure or the question is about.'),
  not_kept: z.int().optional().describe('How many more tests or rows there were.'),
});
export type CheckEvidence = z.output<typeof checkEvidence>;

const patchedFile = changedFile.extend({
  generated: z.boolean().describe('A lock file, or one that git attributes or its name mark as generated.'),
  diff: z.string().nullable().describe("The file's part of `git diff`, with its header. Null if it is not kept."),
  cut: z.boolean().describe('`diff` lacks lines, or is null although the file is text.'),
});
export type PatchedFile = z.output<typeof patchedFile>;

const patch = z.object({
  base: z.string(),
  head: z.string(),
  workspace: z.string().describe("The workspace's path from the repository's top level, or empty."),
  commits: z.array(z.object({ id: z.string(), message: z.string() })).describe('Oldest first.'),
  files: z.array(patchedFile),
  not_kept: z.int().describe('How many more files changed.'),
});
export type Patch = z.output<typeof patch>;

export const taskEvidence = z
  .object({
    task_id: z.string(),
    attempt: z.int().nullable().describe('Null if no attempt has been checked.'),
    attempts: z.array(z.int()).describe('The attempts that have been checked.'),
    patch: patch.nullable().describe('Null outside a git repository.'),
    checks: z.array(check.extend(checkEvidence.shape)).describe('In the order of the criteria.'),
  })
  .meta({ id: 'Evidence' });
export type TaskEvidence = z.output<typeof taskEvidence>;
