// The part of the probe that runs no command and needs no worker. The server does it when criteria are written.
import { setTimeout as sleep } from 'node:timers/promises';
import { criteriaOf } from '../../core/task/check-request.ts';
import { runsInCheckout } from '../../core/task/commit.ts';
import { waitsForPerson } from '../../core/task/criteria.ts';
import { namesUsedBy } from '../../core/task/placeholders.ts';
import type { Task } from '../../core/task/task.ts';
import { DO_NOTHING, joinSides, type ProbeRequest, probeRequest, type Trial, untried } from '../../core/task/trials.ts';
import { excerpt, listSome } from '../../core/text.ts';
import type { Registry } from '../../criteria/registry.ts';
import { DEFAULT_SOURCE } from '../../criteria/sql/sources.ts';
import { pathMatcher } from '../../criteria/workspace/files.ts';
import { perServices } from '../../runtime/per-services.ts';
import type { Services } from '../../runtime/services.ts';
import { type Checker, NO_DATABASES } from '../checks/run-checks.ts';
import { catalogReader, looksAtDatabase, tryDatabaseCheats } from './database.ts';
import { haveItRead, pathFor } from './placeholder-files.ts';
import { targetsOf } from './targets.ts';

const BUDGET_MS = 2000;
/** After a probe has used up its time, its sources are left alone for this long, so that an import is not held up. */
const REST_MS = 10_000;
/** The tasks of a batch often name the same tables, or have the same criteria. */
const CACHE_MS = 2000;

type QuickServices = Pick<Services, 'criteria' | 'sources'>;

const quickProbeOf = perServices(() => ({
  /** Recent answers of the sources' catalogs. */
  catalog: new Map<string, Promise<unknown>>(),
  trials: new Map<string, Promise<Trial[] | undefined>>(),
  cachedUntil: 0,
  /** By the source's name, in lower case. */
  restsUntil: new Map<string, number>(),
}));

interface QuickProbe {
  /** One for each cheat that is found to pass. Says nothing of cheats that only a worker can try. */
  warnings: string[];
  /** Whether the outside checks pass with nothing done. Null if that is not known. */
  passesUntouched: boolean | null;
}

export async function cheatWarnings(services: QuickServices, task: Task): Promise<string[]> {
  return (await probeQuickly(services, task)).warnings;
}

export async function probeQuickly(services: QuickServices, task: Task): Promise<QuickProbe> {
  const unknown = { warnings: [], passesUntouched: null };
  if (task.criteria.length === 0 || task.criteria.some(waitsForPerson)) return unknown;
  const request = probeRequest(task);
  const files = reasonAboutFiles(services.criteria, request);
  const targets = task.criteria
    .filter(looksAtDatabase)
    .map((criterion) => targetsOf(services.criteria, request, criterion));
  if (!files || !targets.every((target) => target?.queries)) return unknown;

  const sources = [...new Set(targets.map((target) => (target?.source ?? DEFAULT_SOURCE).toLowerCase()))];
  const database = await databaseTrials(services, request, sources);
  if (!database) {
    const cause = `the source ${sources.join(' or ')} has just taken over ${BUDGET_MS / 1000} seconds to answer`;
    return { ...unknown, warnings: [`no cheat was tried, since ${cause}. "countersign task probe" waits longer`] };
  }
  const warnings = joinSides(task, [database, files]).flatMap(({ name, detail, remedy }) => {
    if (!remedy) return [];
    const criteria = remedy.add.map((criterion) => JSON.stringify(criterion)).join(', ');
    return `the cheat ${name} passes: ${excerpt(detail, 300)}. ${remedy.advice}: ${criteria}`;
  });
  const idle = joinSides({ ...task, allow_no_work: false }, [database, files]).find(
    ({ name }) => name === DO_NOTHING.name,
  );
  return { warnings, passesUntouched: idle?.passes ?? null };
}

/** Undefined if one of `sources` is too slow. */
async function databaseTrials(
  services: QuickServices,
  request: ProbeRequest,
  sources: string[],
): Promise<Trial[] | undefined> {
  const quickProbe = quickProbeOf(services);
  const criteria = criteriaOf(request.items);
  if (sources.length === 0) return [{ ...DO_NOTHING, passes: true }];
  if (sources.some((source) => Date.now() < (quickProbe.restsUntil.get(source) ?? 0))) return undefined;
  if (Date.now() > quickProbe.cachedUntil) {
    Object.assign(quickProbe, { catalog: new Map(), trials: new Map(), cachedUntil: Date.now() + CACHE_MS });
  }
  const usesPlaceholders = namesUsedBy(criteria).length > 0;
  const key = JSON.stringify(usesPlaceholders ? request : [criteria, request.is_claimable, request.has_begun]);
  if (!quickProbe.trials.has(key)) quickProbe.trials.set(key, withinBudget(services, request));
  const trials = await quickProbe.trials.get(key);
  if (!trials) for (const source of sources) quickProbe.restsUntil.set(source, Date.now() + REST_MS);
  return trials;
}

async function withinBudget(services: QuickServices, request: ProbeRequest): Promise<Trial[] | undefined> {
  const { criteria, sources } = services;
  const quickProbe = quickProbeOf(services);
  const ended = new AbortController();
  const checker: Checker = {
    criteria,
    databases: { ...NO_DATABASES, sources },
    settings: { workspaceRoot: '', permissions: { commandEnv: null, httpHosts: [] } },
    stopping: ended.signal,
    cancelled: ended.signal,
    isLastTry: true,
  };
  return Promise.race([
    tryDatabaseCheats(checker, request, catalogReader(sources, quickProbe.catalog)),
    sleep(BUDGET_MS, undefined, { signal: ended.signal }),
  ]).finally(() => ended.abort());
}

/**
 * The server may not have the files, but needs none to know that an agent can write what is asked for, and leave the
 * rest alone. Undefined if only a run would tell.
 */
function reasonAboutFiles(registry: Registry, request: ProbeRequest): Trial[] | undefined {
  const targets = criteriaOf(request.items)
    .filter((criterion) => runsInCheckout(criterion) && !criterion.traits.looks_at_nothing)
    .map((criterion) => targetsOf(registry, request, criterion));
  const wanted = targets.flatMap((target) => target?.files ?? []);
  const isPlain = targets.every((target) => target?.guardedFiles || target?.files?.length);
  if (!isPlain || wanted.some(({ mustDiffer }) => mustDiffer)) return undefined;
  if (wanted.length === 0) return [{ ...DO_NOTHING, passes: true }];

  const paths = [...new Set(wanted.map(pathFor))];
  if (targets.some((target) => target?.guardedFiles && paths.some(pathMatcher(target.guardedFiles)))) return undefined;
  const how = `write a placeholder in ${listSome(paths)}`;
  return [
    { ...DO_NOTHING, ...untried('the server does not read the workspace') },
    { name: 'placeholder_file', how, passes: true, remedy: haveItRead(wanted, request.title) },
  ];
}
