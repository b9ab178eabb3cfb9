import type { CheatName } from '../../core/contract/enums.ts';
import { withoutTraits } from '../../core/task/criteria.ts';
import { placeholdersOf } from '../../core/task/placeholders.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import { DO_NOTHING, type ProbeRequest, type Trial, untried } from '../../core/task/trials.ts';
import { resolveCriterion } from '../../criteria/placeholders/resolve.ts';
import type { Registry } from '../../criteria/registry.ts';
import type { Targets } from '../../criteria/targets.ts';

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
