// What a verification keeps beside its checks, so that a reader can see what the checks saw.
import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { acceptanceTests } from './acceptance.ts';
import { changedRow } from './changes.ts';
import { changedFile } from './git.ts';
import { strictObject } from './parse.ts';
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

export const checkEvidence = z.object({
  output: z.string().optional().describe("A command's output or a response's body. A cut in the middle is marked."),
  tests: z.array(failedTest).optional().describe('The tests that failed.'),
  rows: z.array(changedRow).optional().describe('The changed rows, starting with those that were not expected.'),
  places: z.array(place).optional().describe('The files or lines that the failure or the question is about.'),
  not_kept: z.int().optional().describe('How many more tests, rows or places there were.'),
});
export type CheckEvidence = z.output<typeof checkEvidence>;

const patchedFile = changedFile.extend({
  renamed_from: z.string().optional(),
  generated: z.boolean().describe('A lock file, or one that git attributes or its name mark as generated.'),
  diff: z
    .string()
    .nullable()
    .describe("The file's part of `git diff`, with its header. Null if it is binary, or not kept."),
  cut: z.boolean().describe('`diff` lacks lines, or is null although the file is text.'),
});
export type PatchedFile = z.output<typeof patchedFile>;

const patch = z.object({
  base: z.string(),
  head: z.string(),
  workspace: z.string().describe("The workspace's path from the repository's top level, or empty."),
  uncommitted: z.boolean().describe('The files are those of the work tree, and not only those of `head`.'),
  commits: z.array(z.object({ id: z.string(), message: z.string() })).describe('Oldest first.'),
  commits_not_kept: z.int().describe('How many older commits there were.'),
  files: z.array(patchedFile).describe('By path.'),
  not_kept: z.int().describe('How many more files changed.'),
});
export type Patch = z.output<typeof patch>;

export const evidenceQuery = strictObject({
  attempt: z.coerce
    .number<number>()
    .refine(
      (attempt) => Number.isInteger(attempt) && attempt >= 1 && attempt <= LIMITS.attempts,
      `needs a whole number from 1 to ${LIMITS.attempts}`,
    )
    .optional()
    .describe('By default, the last that has been checked.'),
});
export type EvidenceQuery = z.output<typeof evidenceQuery>;

export const taskEvidence = z
  .object({
    task_id: z.string().describe('For a correction task that has not been checked yet, the task that it corrects.'),
    corrects: z.string().nullable().describe('The task that `task_id` corrects, which has the earlier attempts.'),
    attempt: z.int().nullable().describe('Null if no attempt has been checked.'),
    attempts: z.array(z.int()).describe('The attempts that have been checked.'),
    patch: patch.nullable().describe('Null outside a git repository, and if `gaps` says why.'),
    checks: z.array(check.extend(checkEvidence.shape)).describe('In the order of the criteria.'),
    acceptance: acceptanceTests.optional().describe("The tester's tests. An agent does not get them."),
    gaps: z.array(z.string()).describe('A sentence for each part that is lost, redacted or not for this caller.'),
  })
  .meta({ id: 'Evidence' });
export type TaskEvidence = z.output<typeof taskEvidence>;
