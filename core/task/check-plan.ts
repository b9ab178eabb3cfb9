// The order of a round of checks. round.ts follows these plans, in a workflow or in a process.
import { type CheckRequest, criteriaOf, type Item, split, takesBaseline } from './check-request.ts';
import { readsFiles, runsInCheckout } from './commit.ts';
import { checksOutsideWorld, isGuard, needsBaseline, needsWorkspace, runsCommand, waitsForPerson } from './criteria.ts';

/** What the earlier stages must have found. 'it passed' is asked of each item that has run, and the others of the whole round. */
export type Condition = 'all passed' | 'none failed' | 'none failed or broke' | 'it passed';

/** Each stage ends before the next begins. A later check of an item replaces the earlier one. */
export interface Stage<Action extends string> {
  action: Action;
  items: Item[];
  when?: Condition | undefined;
  /** The items that report why the stage could not run. Without them, such an obstacle ends the round. */
  reporters?: Item[] | undefined;
}

type RoundAction = 'check' | 'check out' | 'judge';
type CheckoutAction = 'check' | 'set up';

type Terms = Pick<CheckRequest, 'purpose' | 'items' | 'commit'>;

export function planRound(terms: Terms): Stage<RoundAction>[] {
  return takesBaseline(terms) ? planBaseline(terms) : planChecks(terms);
}

function planChecks({ purpose, items, commit }: Terms): Stage<RoundAction>[] {
  const [inCheckout, here] = commit ? split(items, runsInCheckout) : [[], items];
  const [commands, fast] = splitOffCommands(here);
  // A folder keeps what any command made last time, so only checks that follow all commands find the same twice.
  const [late, early] = commands.length > 0 ? split(fast, readsFiles) : [[], fast];
  const stages: Stage<RoundAction>[] = [
    { action: 'check', items: early },
    // One failure settles a cheat. An agent is told of every failure.
    { action: 'check', items: commands, when: purpose === 'cheat' ? 'none failed' : undefined },
  ];
  if (commit && (inCheckout.length > 0 || purpose !== 'look')) {
    // With no check of files, the first criterion reports work that is not committed.
    const reporters = inCheckout.length > 0 ? inCheckout : items.slice(0, 1);
    stages.push({ action: 'check out', items: inCheckout, reporters: purpose === 'cheat' ? undefined : reporters });
  }
  // A command runs the agent's code, and lasts long enough for others to change what is guarded.
  if (criteriaOf(items).some(runsCommand)) {
    const [guards] = split([...early, ...commands], isGuard);
    stages.push({ action: 'check', items: [...late, ...guards], when: 'it passed' });
  }
  if (purpose === 'verdict') {
    const [waiting] = split(items, waitsForPerson);
    stages.push({ action: 'judge', items: waiting, when: 'none failed or broke' });
  }
  return stages;
}

function planBaseline({ purpose, items, commit }: Terms): Stage<RoundAction>[] {
  const [measured] = split(items, (criterion) => checksOutsideWorld(criterion) || needsBaseline(criterion));
  const [inCheckout, here] = commit ? split(measured, runsInCheckout) : [[], measured];
  const [commands, fast] = splitOffCommands(here);
  const looksAtFiles = criteriaOf(fast).some(needsWorkspace);
  const [needed, optional] =
    looksAtFiles || purpose === 'full baseline' ? [commands, []] : split(commands, needsBaseline);
  const stages: Stage<RoundAction>[] = [
    // Commands go first, so that the agent gets neither blame nor credit for the files that they write.
    { action: 'check', items: needed },
    { action: 'check', items: fast },
    // These commands only tell whether everything passes before the work.
    { action: 'check', items: optional, when: 'all passed' },
  ];
  return commit ? [{ action: 'check out', items: inCheckout }, ...stages] : stages;
}

/** The stages inside 'check out', which all run in one fresh checkout. */
export function planCheckout({ purpose, items }: Terms): Stage<CheckoutAction>[] {
  const [guards, others] = split(items, isGuard);
  const when: Condition | undefined = purpose === 'cheat' ? 'none failed' : undefined;
  const work: Stage<CheckoutAction>[] = [
    { action: 'set up', items: [], when },
    ...inListedOrder(others).map((batch) => ({ action: 'check' as const, items: batch, when })),
  ];
  if (takesBaseline({ purpose })) return [...work, { action: 'check', items: guards }];
  // Guards also go before the set-up, which runs the agent's code and could put a guarded file back.
  return [{ action: 'check', items: guards }, ...work, { action: 'check', items: guards, when: 'it passed' }];
}

/** Each command alone, and the fast checks between two commands together. */
function inListedOrder(items: Item[]): Item[][] {
  const batches: Item[][] = [];
  for (const item of items) {
    const last = batches.at(-1);
    if (last && !criteriaOf([...last, item]).some(runsCommand)) last.push(item);
    else batches.push([item]);
  }
  return batches;
}

/** Tells the checks of a folder's files whether commands run in that folder. */
function splitOffCommands(items: Item[]): [commands: Item[], fast: Item[]] {
  const [commands, fast] = split(items, runsCommand);
  return [commands, commands.length > 0 ? fast.map((item) => ({ ...item, has_commands: true })) : fast];
}

/** Within a stage, the fast checks run together, and then the commands one at a time. */
export function batchesOf(items: Item[]): Item[][] {
  const [commands, fast] = split(items, runsCommand);
  return [fast, ...commands.map((command) => [command])].filter((batch) => batch.length > 0);
}
