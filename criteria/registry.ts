import { z } from 'zod';
import { COMMON_FIELDS, type Criterion, criteriaOf } from '../core/contract/criteria.ts';
import { parse, strictObject, unknownName } from '../core/contract/parse.ts';
import { isStorable, UNSTORABLE } from '../core/contract/values.ts';
import { refuse } from '../core/errors.ts';
import { type Finding, withoutTraits } from '../core/task/criteria.ts';
import type { StoredCriterion } from '../core/task/traits.ts';
import * as builtIn from './built-in.ts';
import type { CheckContext, CheckResult, CriterionDefinition, CriterionOf } from './define.ts';
import { placeholderTraits } from './placeholders/uses.ts';

export type BuiltInCriterion = CriterionOf<(typeof builtIn)[keyof typeof builtIn]>;

/** The types of criterion that one process knows: the built-in ones, and those of its plug-ins. */
export interface Registry {
  types: string[];
  definitions: Map<string, CriterionDefinition>;
  /** For each type, the schema of one criterion. */
  schemas: Map<string, z.ZodObject>;
  /** The schema of one criterion of any of these types. */
  schema: z.ZodType<Criterion>;
  /** Refuses a list that has an invalid criterion. `key` is the list's name in error messages. */
  parse(criteria: unknown[], key?: string): Criterion[];
  withTraits(criterion: Criterion): StoredCriterion;
  /** The definition that can check a stored criterion, or an `error` if this process knows too little. */
  find(criterion: StoredCriterion): CriterionDefinition | Finding;
  check(criterion: StoredCriterion, context: CheckContext, before: unknown): Promise<CheckResult<unknown>>;
}

/** `serverTypes` are for the command line, which has no plug-ins: it accepts them, and leaves their fields to the server. */
export function createRegistry(plugins: CriterionDefinition[] = [], serverTypes: string[] = []): Registry {
  const all: CriterionDefinition[] = [...Object.values(builtIn), ...plugins];
  const definitions = new Map(all.map((definition) => [definition.type, definition]));
  const schemas = new Map<string, z.ZodObject>(all.map((definition) => [definition.type, schemaOf(definition)]));
  for (const type of serverTypes) if (!schemas.has(type)) schemas.set(type, z.looseObject({ type: z.literal(type) }));
  const schema = unionOf(schemas);
  const list = criteriaOf(schema);

  function find(criterion: StoredCriterion): CriterionDefinition | Finding {
    const { type } = criterion;
    const definition = definitions.get(type);
    const unknown = (what: string): Finding => ({
      status: 'error',
      observed: `this worker or runner does not know ${what}; upgrade it, or give it the type's plug-in with --plugin`,
    });
    if (!definition) return unknown(`the type ${type}`);
    // To ignore an unknown field would be to check less than the author asked for.
    const known = schemas.get(type)?.shape ?? {};
    const field = Object.keys(withoutTraits(criterion)).find((key) => !Object.hasOwn(known, key));
    return field ? unknown(`the field ${field} of ${type}`) : definition;
  }

  return {
    types: [...schemas.keys()],
    definitions,
    schemas,
    schema,
    find,
    parse(criteria, key = 'criteria') {
      const parsed = parse(z.object({ [key]: list }), { [key]: criteria })[key] as Criterion[];
      return isStorable(parsed) ? parsed : refuse('invalid', `${key}: ${UNSTORABLE}`);
    },
    withTraits(criterion) {
      const definition = definitions.get(criterion.type) as CriterionDefinition;
      const declared = Object.entries(definition.traits?.(criterion) ?? {}).filter(([, value]) => value);
      const { detailField: detail_field, defaultTimeout: default_timeout } = definition;
      const described = { expected: definition.expects(criterion), detail_field, default_timeout };
      const used = placeholderTraits(definition, criterion);
      return { ...criterion, traits: { ...described, ...used, ...Object.fromEntries(declared) } };
    },
    async check(criterion, context, before) {
      const found = find(criterion);
      return 'check' in found ? found.check(withoutTraits(criterion), context, before) : found;
    },
  };
}

export const BUILT_IN: Registry = createRegistry();

function schemaOf(definition: CriterionDefinition): z.ZodObject {
  const { type, fields, refine } = definition;
  return strictObject({ type: z.literal(type), ...COMMON_FIELDS, ...fields }).superRefine((criterion, context) => {
    refine?.(criterion as Criterion, context);
    refineTiming(definition, criterion as Criterion, context);
  });
}

function unionOf(schemas: Map<string, z.ZodObject>): z.ZodType<Criterion> {
  const types = [...schemas.keys()];
  return z.discriminatedUnion('type', [...schemas.values()] as [z.ZodObject], {
    error: (issue) => {
      if (issue.code !== 'invalid_union') return undefined;
      const { type } = issue.input as { type?: unknown };
      return typeof type === 'string' ? unknownName('type', type, types) : `needs one of ${types.join(', ')}`;
    },
  }) as unknown as z.ZodType<Criterion>;
}

/** What an author may write, as JSON Schema. A rule that JSON Schema cannot express is left out. */
export function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema, ...described } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return described;
}

/** Refuses `within` and `holds_for` on a criterion for which a later look could tell nothing new. */
function refineTiming(definition: CriterionDefinition, criterion: Criterion, context: z.RefinementCtx): void {
  const given = (['within', 'holds_for'] as const).filter((field) => criterion[field] !== undefined);
  if (given.length === 0 || context.issues.length > 0) return;
  const { type, readChanges } = definition;
  const { reads_only_result, waits_for_person } = definition.traits?.(criterion) ?? {};
  for (const field of given) {
    const cause =
      (reads_only_result && `this ${type} reads only the agent's result, which never changes`) ||
      (waits_for_person && `${type} is decided once, by the judge or an operator`) ||
      (field === 'holds_for' &&
        readChanges &&
        `${type} is about the changes that one task made, and would count all later work too`);
    if (!cause) continue;
    const message = `has no meaning here: ${cause}. Put it on a check of the state of data, files or a service`;
    context.addIssue({ code: 'custom', path: [field], message });
  }
}
