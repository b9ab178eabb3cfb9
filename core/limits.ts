import { byteLength } from './text.ts';

const KIB = 1024;
const MIB = 1024 * KIB;

export const LIMITS = {
  resultBytes: 256 * KIB,
  taskBytes: 256 * KIB,
  /** JSON escaping can turn one byte of a result into six. */
  requestBytes: 2048 * KIB,
  criteria: 100,
  acceptanceTests: 200,
  /** Of the interface that a tester states. */
  interfaceLength: 4000,
  attempts: 20,
  idsInFilter: 1000,
  labels: 32,
  priority: 1_000_000_000,
  nesting: 32,
  reasonLength: 10_000,
  patternLength: 1000,
  requestKeyLength: 255,
  /** Of an expectation or a question. */
  sentenceLength: 1000,
  /** Of what one check observed. An activity's result has up to 100, and Temporal refuses a payload of 2 MiB. */
  observedBytes: 8 * KIB,
  /** Of what all the checks of a round observed. A step has several copies of that. */
  roundObservedBytes: 64 * KIB,
} as const;

/** What a verification keeps. A length is in characters. */
export const EVIDENCE_LIMITS = {
  patchBytes: 8 * MIB,
  /** Of one file's diff. */
  fileBytes: 2 * MIB,
  /** A larger file is only listed. */
  comparedFileBytes: 8 * MIB,
  files: 3000,
  commits: 500,
  /** Of a commit's or a failed test's message. */
  messageLength: 10_000,
  // The rest are for each check.
  /** `pytest -v` prints about this much for 10,000 tests. */
  outputLength: 1_000_000,
  tests: 500,
  testOutputLength: 20_000,
  testsLength: 4_000_000,
  rows: 10_000,
  rowsLength: 10 * MIB,
  places: 1000,
} as const;

export function isOversized(result: string): boolean {
  return byteLength(result) > LIMITS.resultBytes;
}

/** Splits a list into parts that each fit in one request. */
export function* splitIntoRequests<Item>(items: Item[], maxItems = Number.POSITIVE_INFINITY): Generator<Item[]> {
  let [batch, bytes] = [[] as Item[], 0];
  for (const item of items) {
    const size = byteLength(JSON.stringify(item));
    if (batch.length === maxItems || (batch.length > 0 && bytes + size > LIMITS.requestBytes / 2)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
