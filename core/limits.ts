import { byteLength } from './text.ts';

const KIB = 1024;

export const LIMITS = {
  resultBytes: 256 * KIB,
  taskBytes: 256 * KIB,
  /** JSON may spell one byte of a result with six. */
  requestBytes: 2048 * KIB,
  criteria: 100,
  attempts: 20,
  nesting: 32,
  reasonLength: 10_000,
  patternLength: 1000,
  requestKeyLength: 255,
  observedLength: 1000,
  /** A judge's evidence: this many files, and as many queries. */
  exhibits: 10,
} as const;

export function isOversized(result: string): boolean {
  return byteLength(result) > LIMITS.resultBytes;
}
