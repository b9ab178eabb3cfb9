import type { TestFile } from '../../core/contract/acceptance.ts';
import { takesBaseline } from '../../core/task/check-request.ts';
import { SETUP_TIMEOUT_MS } from '../../core/task/commit.ts';
import { shortId } from '../../core/task/commit-text.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { placeholdersOf, variablesOf } from '../../core/task/placeholders.ts';
import { setUpWithKeptPackages } from '../../criteria/command/kept-packages.ts';
import { openShell, withCauses } from '../../criteria/command/shell.ts';
import { type AcceptanceRound, isFinding, passIf, type SharedCheckout } from '../../criteria/define.ts';
import type { CacheUse } from '../../criteria/sandbox/home.ts';
import { type Checkouts, copyOver, findGap, layOver } from '../../criteria/workspace/checkouts.ts';
import { locate } from '../../criteria/workspace/workspace.ts';
import { unpack } from '../../runtime/packing.ts';
import type { KeyedRound } from './baseline-key.ts';
import { maskFor } from './evidence.ts';
import { unlessInterrupted } from './timing.ts';

export interface OpenRound extends KeyedRound {
  base: string;
  /** Only commands will read the packages that the set-up installs. */
  isForCommands: boolean;
}

export interface CommitRound extends OpenRound {
  checkouts: Checkouts;
  once: SharedCheckout['once'];
}

/** A round that was given no base takes HEAD for it, which may be the agent's work. */
export function cacheFor({ base, request }: CommitRound, commit: string): CacheUse {
  const hasBase = request.base !== undefined || takesBaseline(request);
  return { name: 'commits', writes: hasBase && commit === base };
}

export async function workspaceIn(
  { prefix, base }: CommitRound,
  checkout: string,
  commit: string,
): Promise<string | Finding> {
  const folder = await locate(checkout, prefix);
  if (!isFinding(folder)) return folder;
  return { status: commit === base ? 'error' : 'fail', observed: `no folder ${prefix} in commit ${shortId(commit)}` };
}

export function untouched(round: CommitRound, commit: string): Promise<string | Finding> {
  return round.once(`files of ${commit}`, async () => workspaceIn(round, await round.checkouts.add(commit), commit));
}

export async function runSetup(round: CommitRound, workspace: string, commit: string): Promise<Finding> {
  const { checker, request } = round;
  const { settings, stopping, cancelled, isLastTry } = checker;
  const run = request.commit?.setup;
  if (!run) return passIf(true, 'no setup');
  const { commandEnv: env, sandbox } = settings.permissions;
  // Node's own `fetch`, which installers use, ignores the sandbox's proxy otherwise. Node 22 warns of it, so tests do not get it.
  const proxied = sandbox && { NODE_USE_ENV_PROXY: '1' };
  const commandEnv = env && { ...env, ...proxied, ...variablesOf(placeholdersOf(request, null)) };
  const context = {
    commandEnv,
    mask: maskFor(settings.permissions),
    sandbox,
    cache: cacheFor(round, commit),
    cancelled,
    isLastTry,
    timeoutMs: SETUP_TIMEOUT_MS,
    workspace: async () => workspace,
  };
  async function install(script: string): Promise<Finding> {
    const shell = await openShell({ run: script }, context);
    const ending = isFinding(shell) ? shell : await shell.run();
    if (isFinding(ending)) return ending;
    const finding = { ...passIf(ending.exitCode === 0, ending.account), evidence: { output: ending.output } };
    // A doubt about the set-up needs no person: the checks that follow show whether it worked.
    return finding.status === 'pass' ? finding : withCauses(finding, ending);
  }
  return unlessInterrupted(SETUP_TIMEOUT_MS, stopping, () =>
    setUpWithKeptPackages({ ...context, run, workspace, isForCommands: round.isForCommands }, install),
  );
}

/** A set-up may fail for a reason of ours, such as a registry that is down. It then fails at the base commit too. */
export async function blameForSetup(round: CommitRound, setUp: Finding): Promise<Finding> {
  const { head, base } = round;
  if (head === base) return setupError(base, setUp);
  const atBase = await checkOutBase(round, []);
  if (isFinding(atBase)) return atBase;
  // The fault may have passed meanwhile.
  const workspace = await workspaceIn(round, await round.checkouts.add(head), head);
  const again = isFinding(workspace) ? workspace : await runSetup(round, workspace, head);
  if (again.status === 'pass')
    return { ...setUp, status: 'error', observed: `the setup failed once, and then worked: ${setUp.observed}` };
  return {
    ...again,
    observed: `the setup fails in a fresh checkout, and works at the base commit: ${again.observed}`,
  };
}

function setupError(base: string, { observed, evidence }: Finding): Finding {
  return { status: 'error', observed: `the setup fails at the base commit ${shortId(base)}: ${observed}`, evidence };
}

export async function checkOutBase(round: CommitRound, paths: string[]): Promise<string | Finding> {
  const { checkouts, base, head, hidden } = round;
  const checkout = await checkouts.add(base);
  const workspace = findGap(checkout, base) ?? (await workspaceIn(round, checkout, base));
  if (isFinding(workspace)) return workspace;
  const setUp = await runSetup(round, workspace, base);
  if (setUp.status !== 'pass') return setupError(base, setUp);
  if (paths.length > 0) {
    // From a checkout of their own, since commands may have edited those that were checked.
    const source = await untouched(round, head);
    if (isFinding(source)) return source;
    await layOver(source, workspace, paths);
  }
  if (hidden) await copyOver(hidden.folder, workspace, hidden.paths);
  return workspace;
}

export function acceptanceOf(round: CommitRound): AcceptanceRound | undefined {
  const { checker, request, head } = round;
  const { acceptance, root_id } = request;
  return (
    acceptance && {
      tester: acceptance,
      async readFiles() {
        const packed = acceptance.packed ?? (await checker.databases.readTestFiles(root_id, acceptance.digest ?? ''));
        return (await unpack(packed)) as TestFile[];
      },
      async checkOut() {
        const workspace = await workspaceIn(round, await round.checkouts.add(head), head);
        if (isFinding(workspace)) return workspace;
        const setUp = await runSetup(round, workspace, head);
        if (setUp.status === 'pass') return workspace;
        return { ...setUp, status: 'error', observed: `the setup worked once, and then failed: ${setUp.observed}` };
      },
    }
  );
}
