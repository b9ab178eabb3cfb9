// Reads a worksheet that a person has edited. One fault refuses the whole file, before any task is changed.
import { z } from 'zod';
import type { Criterion } from '../../client/index.ts';
import { worksheet } from '../../core/contract/drafts.ts';
import { parse, strictObject } from '../../core/contract/parse.ts';
import { expandCriteria } from '../../core/contract/project.ts';
import { taskId } from '../../core/contract/values.ts';
import { refuse } from '../../core/errors.ts';
import { listSome } from '../../core/text.ts';
import { findProjectFile } from './project-file.ts';
import { criteriaSchemaFor, type FileOptions } from './task-file.ts';
import { parseDocuments, withErrorLocation } from './yaml-documents.ts';

export interface EditedGroup {
  ids: string[];
  /** Empty if the group is to be skipped. */
  criteria: Criterion[];
}

/** YAML reads a key with nothing under it as null, and a list of one is often written without its dash. */
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess(
    (given) => (Array.isArray(given) ? given : given === null || given === undefined ? [] : [given]),
    z.array(item),
  );

/** `task draft --missing --json` has an object for each task, and more keys. Those are only for reading. */
const idOf = (task: unknown): unknown => (typeof task === 'object' && task !== null && 'id' in task ? task.id : task);
const ignored = (shape: object): Record<string, z.ZodOptional<z.ZodUnknown>> =>
  Object.fromEntries(Object.keys(shape).map((key) => [key, z.unknown().optional()]));

const sheet = strictObject({ ...ignored(worksheet.shape), groups: listOf(z.unknown()) });
const group = strictObject({
  ...ignored(worksheet.shape.groups.element.shape),
  tasks: z.custom((given) => given !== undefined, 'is required').pipe(listOf(z.preprocess(idOf, taskId))),
  criteria: listOf(z.unknown()),
  use: z.unknown().optional(),
});

/** `name` names the text in errors. */
export async function parseWorksheet(text: string, name: string, options: FileOptions = {}): Promise<EditedGroup[]> {
  const [document, ...others] = parseDocuments(text, name);
  if (
    others.length > 0 ||
    !z.looseObject({ groups: z.custom((given) => given !== undefined) }).safeParse(document).success
  ) {
    refuse(
      'invalid',
      `${name} is not a worksheet, which is one YAML document with "groups:". "countersign task draft --missing" writes one.`,
    );
  }
  const { groups } = withErrorLocation(name, () => parse(sheet, document));
  const edited = groups.map((given, index) =>
    withErrorLocation(`${name}, group ${index + 1}`, () => parse(group, given ?? { tasks: [] })),
  );
  refuseRepeatedTasks(name, edited);

  const project = edited.some(({ use }) => use) ? await findProjectFile() : undefined;
  const place = (index: number): string => `${name}, group ${index + 1} (${listSome(edited[index]?.tasks ?? [])})`;
  const expanded = edited.map(({ criteria, use }, index) =>
    withErrorLocation(
      place(index),
      () => expandCriteria({ criteria, use, defaults: false }, project) as { criteria: unknown[] },
    ),
  );
  const schema = z.object({ criteria: await criteriaSchemaFor(expanded, options) });
  return expanded.map((entry, index) => ({
    ids: [...new Set(edited[index]?.tasks)],
    criteria: entry.criteria.length === 0 ? [] : withErrorLocation(place(index), () => parse(schema, entry).criteria),
  }));
}

function refuseRepeatedTasks(name: string, groups: { tasks: string[] }[]): void {
  const groupOf = new Map<string, number>();
  for (const [index, { tasks }] of groups.entries()) {
    for (const id of tasks) {
      const earlier = groupOf.get(id) ?? index;
      if (earlier !== index)
        refuse('invalid', `${name}: ${id} is in the groups ${earlier + 1} and ${index + 1}. Keep it in one.`);
      groupOf.set(id, index);
    }
  }
}
