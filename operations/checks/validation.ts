import type { Criterion, CriterionType } from '../../core/contract/criteria.ts';
import type { Params } from '../../core/contract/task-fields.ts';
import { refuse } from '../../core/errors.ts';
import { criterionName } from '../../core/task/criteria.ts';
import type { Job } from '../../core/task/job.ts';
import type { Placeholders } from '../../core/task/placeholders.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import { excerpt } from '../../core/text.ts';
import { timestamp } from '../../core/time.ts';
import { ignoresTheWorld } from '../../criteria/command/shell-script.ts';
import type { CriterionDefinition, Problem, ValidationContext } from '../../criteria/define.ts';
import { placeholderProblems, unknownPlaceholder } from '../../criteria/placeholders/problems.ts';
import { jsonSchemaOf, type Registry } from '../../criteria/registry.ts';
import { unboundNames } from '../../criteria/sql/bind.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { DEFAULT_SOURCE, type SourceRows } from '../../criteria/sql/sources.ts';
import { readSyntax } from '../../criteria/sql/syntax.ts';
import { perServices } from '../../runtime/per-services.ts';
import type { Services } from '../../runtime/services.ts';

const PLANNING_TIMEOUT_MS = 2000;
const PLAN_CACHE_MS = 2000;

/** Functions that read nothing but their arguments and the clock. Any other may read a table. */
const PURE_FUNCTIONS =
  /^(count|sum|min|max|avg|abs|round|length|lower|upper|now|random|generate_series|unnest|extract)$/;

type ValidationServices = Pick<Services, 'criteria' | 'sources' | 'settings'>;

/** A short-lived cache of queries that passed validation. The tasks of a batch often share queries. */
const planCacheOf = perServices(() => new Map<string, SourceRows>());

/** Refuses criteria that could never be checked. Returns them with their traits, and warnings for their author. */
export async function validateCriteria(
  services: ValidationServices,
  taskId: string,
  criteria: Criterion[],
  params: Params = {},
): Promise<{ stored: StoredCriterion[]; warnings: string[] }> {
  const now = timestamp(Date.now());
  const values = { task_id: taskId, started_at: now, date: now.slice(0, 10), params, result: null };
  const query = queryFunction(services.sources, { values, timeoutMs: PLANNING_TIMEOUT_MS });
  const context = { planQuery: queryPlanner(services, values), query, judge: services.settings.judge };
  const warnings = new Set<string>();
  const stored = await markLooksAtNothing(services.criteria, criteria.map(services.criteria.withTraits));
  for (const [index, criterion] of criteria.entries()) {
    const definition = services.criteria.definitions.get(criterion.type);
    for (const problem of definition ? await problemsOf(definition, criterion, context, values) : []) {
      if ('error' in problem) refuse('invalid', `criteria[${index}].${problem.field}: ${problem.error}`);
      warnings.add(excerpt(`${criterionName(criterion, index)}: ${problem.warning}`, 700));
    }
    const reason = stored[index]?.traits.looks_at_nothing && (await whyLooksAtNothing(services.criteria, criterion));
    if (reason) warnings.add(`${criterionName(criterion, index)}: it looks at nothing, since ${reason}`);
  }
  return { stored, warnings: [...warnings] };
}

async function problemsOf(
  definition: CriterionDefinition,
  criterion: Criterion,
  context: ValidationContext,
  values: Placeholders,
): Promise<Problem[]> {
  const problems = placeholderProblems(definition, criterion, values);
  // A query with an unknown placeholder cannot be planned. That is a warning, and not a malformed query.
  const planQuery: ValidationContext['planQuery'] = async (query) => {
    const unknown = unboundNames(query.sql, values);
    problems.push(...unknown.map((name) => ({ warning: unknownPlaceholder(name, values) })));
    return unknown.length > 0 ? undefined : context.planQuery(query);
  };
  const own = (await definition.validate?.(criterion, { ...context, planQuery })) ?? [];
  return [...problems, ...own];
}

/** Refuses what has a meaning only in a fresh checkout, unless the task has one. */
export function validateCommitTerms(job: Pick<Job, 'commit' | 'setup' | 'hidden_files' | 'criteria'>): void {
  if (job.commit) return;
  const field = (['setup', 'hidden_files'] as const).find((name) => job[name]);
  if (field) refuse('invalid', `${field}: goes only with "commit: true".`);
  const index = job.criteria.findIndex((criterion) => criterion.traits.needs_commit);
  if (index >= 0)
    refuse('invalid', `criteria[${index}]: needs a task with "commit: true", to check out the base commit.`);
}

export function showCriterionTypes({ criteria }: Services): { items: CriterionType[] } {
  return { items: [...criteria.schemas].map(([type, schema]) => ({ type, schema: jsonSchemaOf(schema) })) };
}

function queryPlanner(services: ValidationServices, values: Placeholders): ValidationContext['planQuery'] {
  const { sources } = services;
  const planCache = planCacheOf(services);
  const unreachable = new Set<string>();
  return async ({ sql, source = DEFAULT_SOURCE }) => {
    if (unreachable.has(source)) return undefined;
    const key = JSON.stringify([source, sql, sql.includes('params.') && values.params]);
    const cached = planCache.get(key);
    if (cached) return cached;
    const plan = await sources.query({ source, sql, values, timeoutMs: PLANNING_TIMEOUT_MS, rows: 0 });
    if (!('problem' in plan)) {
      planCache.set(key, plan);
      setTimeout(() => planCache.delete(key), PLAN_CACHE_MS).unref();
    } else if (plan.problem === 'unreachable') {
      unreachable.add(source);
    }
    return plan;
  };
}

/** Adds the trait `looks_at_nothing` where it applies. A type's `traits` cannot, since parsing SQL is async. */
export function markLooksAtNothing(registry: Registry, criteria: StoredCriterion[]): Promise<StoredCriterion[]> {
  const mark = async (criterion: StoredCriterion): Promise<StoredCriterion> =>
    (await whyLooksAtNothing(registry, criterion))
      ? { ...criterion, traits: { ...criterion.traits, looks_at_nothing: true } }
      : criterion;
  return Promise.all(criteria.map(mark));
}

/** Why a valid criterion gives the same answer whatever the agent does. Undefined if it looks at something. */
export async function whyLooksAtNothing(registry: Registry, criterion: Criterion): Promise<string | undefined> {
  const { command, queries = [] } = registry.definitions.get(criterion.type)?.targets?.(criterion) ?? {};
  if (command && !command.report && ignoresTheWorld(command.run, command.prints !== undefined)) {
    return 'the command ends the same way whatever was done';
  }
  const syntaxes = await Promise.all(queries.map(readSyntax));
  const readsNothing = syntaxes.every(
    (syntax) => syntax?.references.length === 0 && syntax.functions.every((name) => PURE_FUNCTIONS.test(name)),
  );
  return queries.length > 0 && readsNothing ? 'the query reads no table' : undefined;
}
