// Masks and bounds what checks saw, and stores it in place of passing it on.

import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { ChangedRow } from '../../core/contract/changes.ts';
import type { CheckEvidence, FailedTest, Place } from '../../core/contract/evidence.ts';
import { messageOf } from '../../core/errors.ts';
import { EVIDENCE_LIMITS } from '../../core/limits.ts';
import { type Mask, maskOf, maskStrings } from '../../core/secrets.ts';
import { withoutMiddle } from '../../core/shortening.ts';
import { type CheckRequest, criteriaOf } from '../../core/task/check-request.ts';
import { type Finding, runsCommand } from '../../core/task/criteria.ts';
import type { EvidenceOwner, EvidencePiece, StoredEvidence } from '../../core/task/evidence.ts';
import type { Reading } from '../../core/task/round.ts';
import { excerpt } from '../../core/text.ts';
import type { CheckPermissions } from '../../criteria/define.ts';
import { type PatchRequest, readPatch } from '../../criteria/workspace/patch.ts';
import { type Roots, realpathIfPresent } from '../../criteria/workspace/workspace.ts';
import { maskCredentials } from '../../runtime/masking.ts';
import { pack, unpack } from '../../runtime/packing.ts';
import type { Queryable } from '../../store/database.ts';
import { findEvidence } from '../../store/evidence.ts';

/** Below the size at which Temporal warns of a payload. A multiple of four, so that each piece is base64 by itself. */
const PIECE_LENGTH = 250_000;
/** Less than an activity has to spare. A minute outlasts a restart of the workers, which a verdict waits for anyway. */
const [STORE_WITHIN_MS, AFTER_FAST_CHECKS_MS] = [60_000, 10_000];
const NAME_LENGTH = 1000;
/** Masking pauses the worker's other checks for no longer than this many characters take. */
const MASKED_AT_ONCE = 200_000;

export interface EvidenceKeeper {
  settings: Roots & { permissions: CheckPermissions };
  /** Writes to the ledger or, on a runner, hands the piece to a worker. */
  storePiece(piece: EvidencePiece, deadline: number): Promise<void>;
  log: Logger;
}

/** Masks the commands' secrets and, unless the operator has turned that off, the known shapes of credentials. */
export function maskFor({ commandSecrets, masksIntake }: CheckPermissions): Mask {
  const maskSecrets = maskOf(commandSecrets);
  return (text) => maskSecrets(masksIntake ? maskCredentials(text) : text);
}

/** Returns the readings with an id in place of their evidence. A round that keeps none only drops it. */
export async function keepEvidence(
  keeper: EvidenceKeeper,
  request: CheckRequest,
  found: Reading[],
): Promise<Reading[]> {
  if (!found.some(({ evidence }) => hasEvidence(evidence))) return found.map(({ evidence, ...reading }) => reading);
  const id = await storeOfRound(keeper, request, async (mask) => {
    const checks: StoredEvidence['checks'] = {};
    for (const { position, evidence = {} } of found) checks[position] = await cleanEvidence(evidence, mask);
    return { checks };
  });
  return found.map(({ evidence, ...reading }) => (hasEvidence(evidence) ? { ...reading, evidence_id: id } : reading));
}

/** The same for what kept checks from running, such as a setup that failed. */
export async function keepObstacle(
  keeper: EvidenceKeeper,
  request: CheckRequest,
  { evidence = {}, ...obstacle }: Finding,
): Promise<Finding> {
  if (!hasEvidence(evidence)) return obstacle;
  const id = await storeOfRound(keeper, request, async (mask) => ({ obstacle: await cleanEvidence(evidence, mask) }));
  return { ...obstacle, evidence_id: id };
}

async function storeOfRound(
  keeper: EvidenceKeeper,
  { evidence_of: owner, commit, acceptance, items }: CheckRequest,
  read: (mask: Mask) => Promise<StoredEvidence>,
): Promise<string | undefined> {
  const withinMs = criteriaOf(items).some(runsCommand) ? STORE_WITHIN_MS : AFTER_FAST_CHECKS_MS;
  const mask = maskFor(keeper.settings.permissions);
  const marks = { hidden: Boolean(commit?.hidden_files), has_acceptance_tests: Boolean(acceptance?.digest) };
  return owner && store(keeper, owner, withinMs, async () => ({ ...(await read(mask)), ...marks }));
}

/** Undefined if nothing has changed. */
export async function keepPatch(
  keeper: EvidenceKeeper,
  owner: EvidenceOwner,
  request: PatchRequest,
): Promise<string | undefined> {
  if (request.changed.length === 0 && request.head === request.base) return undefined;
  const { hiddenRoot, permissions } = keeper.settings;
  return store(keeper, owner, STORE_WITHIN_MS, async () => {
    const hidden = hiddenRoot ? await realpathIfPresent(hiddenRoot) : null;
    return { patch: await readPatch({ ...request, hiddenRoot: hidden }, maskFor(permissions)) };
  });
}

/** Never fails, since no verdict depends on evidence. A reader finds nothing under the id, and is told so. */
async function store(
  { storePiece, log }: EvidenceKeeper,
  owner: EvidenceOwner,
  withinMs: number,
  read: () => Promise<StoredEvidence>,
): Promise<string> {
  const id = randomUUID();
  try {
    const packed = await pack(await read());
    const deadline = Date.now() + withinMs;
    for (let piece = 0; piece * PIECE_LENGTH < packed.length; piece++) {
      const part = packed.slice(piece * PIECE_LENGTH, (piece + 1) * PIECE_LENGTH);
      await Promise.race([storePiece({ ...owner, id, piece, packed: part }, deadline), failAt(deadline)]);
    }
  } catch (error) {
    log.warn({ task: owner.task_id, cause: messageOf(error) }, 'could not keep evidence');
  }
  return id;
}

export async function readStoredEvidence(
  db: Queryable,
  taskId: string,
  id: string,
): Promise<StoredEvidence | undefined> {
  const packed = await findEvidence(db, taskId, id);
  // Evidence that lacks a piece cannot be unpacked.
  return packed ? ((await unpack(packed).catch(() => undefined)) as StoredEvidence | undefined) : undefined;
}

async function failAt(deadline: number): Promise<never> {
  await sleep(Math.max(deadline - Date.now(), 0), undefined, { ref: false });
  throw new Error('it was not stored in time');
}

function hasEvidence({ output, tests, rows, places }: CheckEvidence = {}): boolean {
  return [output, tests, rows, places].some((part) => part?.length);
}

/** Masks first and cuts second, since the mask would not know half of a secret. */
export async function cleanEvidence(evidence: CheckEvidence, mask: Mask): Promise<CheckEvidence> {
  const { output, tests, rows, places, not_kept = 0 } = evidence;
  const limits = EVIDENCE_LIMITS;
  const cleanPlace = ({ path, line }: Place): Place => ({ path: excerpt(mask(path), NAME_LENGTH), line });
  const cleanTest = (test: FailedTest): FailedTest => ({
    name: excerpt(mask(test.name), NAME_LENGTH),
    message: withoutMiddle(mask(test.message), limits.messageLength),
    place: test.place && cleanPlace(test.place),
    output: withoutMiddle(mask(test.output), limits.testOutputLength),
  });
  // Few rows have a secret, and one search of a row is many times faster than one for each of its values.
  const cleanRow = (row: ChangedRow): ChangedRow => {
    const values = [row.key, row.old, row.new].flatMap(Object.values).join('\n');
    return mask(values) === values ? row : maskStrings(row, mask);
  };
  const kept = {
    output: output ? withoutMiddle(mask(output), limits.outputLength) : undefined,
    tests: tests && (await takeFirst(tests, cleanTest, limits.tests, limits.testsLength)),
    rows: rows && (await takeFirst(rows, cleanRow, limits.rows, limits.rowsLength)),
    places: places?.slice(0, limits.places).map(cleanPlace),
  };
  const dropped = (['tests', 'rows', 'places'] as const).map(
    (part) => (evidence[part]?.length ?? 0) - (kept[part]?.length ?? 0),
  );
  return { ...kept, not_kept: dropped.reduce((sum, more) => sum + more, not_kept) || undefined };
}

/** As many as fit in `maxLength` characters of JSON. */
async function takeFirst<Item>(
  items: Item[],
  clean: (item: Item) => Item,
  maxItems: number,
  maxLength: number,
): Promise<Item[]> {
  const kept: Item[] = [];
  let [length, pausedAt] = [0, 0];
  for (const item of items.slice(0, maxItems)) {
    const cleaned = clean(item);
    length += JSON.stringify(cleaned).length;
    if (length > maxLength) break;
    kept.push(cleaned);
    if (length - pausedAt > MASKED_AT_ONCE) pausedAt = await nextTurn(length);
  }
  return kept;
}
