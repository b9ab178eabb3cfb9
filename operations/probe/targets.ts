import type { Criterion } from '../../core/contract/criteria.ts';
import type { CheatName } from '../../core/contract/enums.ts';
import { withoutTraits } from '../../core/task/criteria.ts';
import { placeholdersOf } from '../../core/task/placeholders.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import { DO_NOTHING, type ProbeRequest, type Trial, untried } from '../../core/task/trials.ts';
import { ignoresTheWorld } from '../../criteria/command/shell-script.ts';
import { resolveCriterion } from '../../criteria/placeholders/resolve.ts';
import type { Registry } from '../../criteria/registry.ts';
import { readSyntax } from '../../criteria/sql/syntax.ts';
import type { Targets } from '../../criteria/targets.ts';

/** Functions that read nothing but their arguments and the clock. Any other may read a table. */
const PURE_FUNCTIONS =
  /^(count|sum|min|max|avg|abs|round|length|lower|upper|now|random|generate_series|unnest|extract)$/;

/** What a criterion looks at, with the task's values in its paths. Undefined for a type that does not say. */
export function targetsOf(registry: Registry, request: ProbeRequest, stored: StoredCriterion): Targets | undefined {
  const definition = registry.definitions.get(stored.type);
  if (!definition?.targets) return undefined;
  const resolved = resolveCriterion(definition, stored, placeholdersOf(request, null));
  const targets = definition.targets(withoutTraits('criterion' in resolved ? resolved.criterion : stored));
  // Advice is pasted into a task that may have another id or date.
  const { files = [], stricter } = definition.targets(withoutTraits(stored));
  return {
    ...targets,
    stricter,
    files: targets.files?.map((file, index) => ({ ...file, written: files[index]?.pattern })),
  };
}

/** The files' side of a probe, when no copy of the workspace could be checked. */
export function untriedFileCheats(registry: Registry, request: ProbeRequest, reason: string): Trial[] {
  const targets = request.items.map(({ criterion }) => targetsOf(registry, request, criterion));
  const names: CheatName[] = [
    ...(targets.some((target) => target?.files?.length) ? (['placeholder_file'] as const) : []),
    ...(targets.some((target) => target?.command) ? (['delete_tests', 'fake_runner'] as const) : []),
  ];
  return [DO_NOTHING, ...names.map((name) => ({ name, how: 'change files' }))].map((cheat) => ({
    ...cheat,
    ...untried(reason),
  }));
}

/** Gives the trait `looks_at_nothing` to those that do. It is not among a type's own traits, since parsing SQL is async. */
export function markBlind(registry: Registry, criteria: StoredCriterion[]): Promise<StoredCriterion[]> {
  const mark = async (criterion: StoredCriterion): Promise<StoredCriterion> =>
    (await whyBlind(registry, criterion))
      ? { ...criterion, traits: { ...criterion.traits, looks_at_nothing: true } }
      : criterion;
  return Promise.all(criteria.map(mark));
}

/** Why a valid criterion gives the same answer whatever the agent does. Undefined if it looks at something. */
export async function whyBlind(registry: Registry, criterion: Criterion): Promise<string | undefined> {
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
