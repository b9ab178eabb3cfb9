import { stringify } from 'yaml';
import type { Cheat, ProbeResult, StoredTaskProbe } from '../../core/contract/probe.ts';
import type { TaskSpec } from '../../core/contract/requests.ts';
import { refuse } from '../../core/errors.ts';
import { summary } from '../../core/task/captions.ts';
import { split } from '../../core/task/check-request.ts';
import { runsInCheckout } from '../../core/task/commit.ts';
import { newTask } from '../../core/task/job.ts';
import { refuseIfRedacted } from '../../core/task/redaction.ts';
import { awaitsFirstClaim, type Task } from '../../core/task/task.ts';
import {
  joinSides,
  PROBE_TIMEOUT_MS,
  PROBE_WORKFLOW,
  probeRequest,
  type Trial,
  type TriedCheat,
} from '../../core/task/trials.ts';
import { workspaceForDryRun } from '../../core/task/workspace.ts';
import { stableId } from '../../store/requests.ts';
import { validateCommitTerms, validateCriteria } from '../checks/validation.ts';
import { runForCaller } from '../commands/awaited-runs.ts';
import { type Call, identifyRequest } from '../commands/idempotency.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { untriedFileCheats } from './targets.ts';

interface ProbeOptions {
  /** Why no command of this task may run. The cheats on files are then reported as not tried. */
  withoutCommands?: string | undefined;
  /** The criteria are for work that has begun. */
  hasBegun?: boolean;
}

/** Probes a task that is not stored. The warnings are those that creating it would give, without the cheats. */
export async function probeSpec(call: Call, spec: TaskSpec, options: ProbeOptions = {}): Promise<ProbeResult> {
  const { services } = call;
  const id = spec.id ?? 'probe';
  const { stored, warnings } = await validateCriteria(
    services,
    id,
    services.criteria.parse(spec.criteria),
    spec.params,
  );
  validateCommitTerms({ ...spec, criteria: stored });
  return { cheats: await probe(call, newTask(id, { ...spec, criteria: stored }, Date.now()), options), warnings };
}

export async function probeStoredTask(call: Call, { task_id, workspace }: StoredTaskProbe): Promise<ProbeResult> {
  const task = await requireTask(call.services, task_id);
  refuseIfRedacted(task, 'probe');
  if (task.criteria.length === 0) {
    refuse(
      'wrong_state',
      `${task.id} has no criteria to probe. "countersign task draft --task ${task.id}" proposes some.`,
    );
  }
  const place = awaitsFirstClaim(task) ? workspaceForDryRun(task, workspace) : {};
  return { cheats: await probe(call, { ...task, ...place }, { isStored: true }), warnings: [] };
}

async function probe(
  call: Call,
  task: Task,
  { withoutCommands, hasBegun, isStored }: ProbeOptions & { isStored?: true },
): Promise<Cheat[]> {
  const { services } = call;
  const request = { ...probeRequest(task), ...(hasBegun && { has_begun: true, is_claimable: false }) };
  const [, outsideFiles] = split(request.items, runsInCheckout);
  const sent = withoutCommands ? { ...request, items: outsideFiles } : request;
  const identity = identifyRequest(call, 'probe', sent.items, task.workspace, task.params);
  const [database, files] = await runForCaller<[Trial[], Trial[] | string]>(call, PROBE_WORKFLOW, {
    quota: services.quotas.dryRuns,
    task: isStored ? task : undefined,
    // A retry of the request joins the workflow that is already running.
    workflowId: `probe:${task.id}:${stableId(identity).slice(0, 12)}`,
    args: [sent],
    workflowExecutionTimeout: 2 * PROBE_TIMEOUT_MS,
    staticSummary: summary(`Probe: ${task.title}`),
  });
  const found = withoutCommands ?? files;
  const fileSide = typeof found === 'string' ? untriedFileCheats(services.criteria, request, found) : found;
  return joinSides(task, [database, fileSide]).map(toCheat);
}

function toCheat({ remedy, ...cheat }: TriedCheat): Cheat {
  const advice =
    remedy && `${remedy.advice}:\n${stringify(remedy.add, { lineWidth: 0, aliasDuplicateObjects: false })}`;
  return { ...cheat, advice: advice?.trimEnd() ?? null, add: remedy?.add ?? [] };
}
