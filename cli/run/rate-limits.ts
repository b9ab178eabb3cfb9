import { excerpt } from '../../core/text.ts';

const RATE_LIMIT_LINES = 5;

/** How the agents and their providers word a rate limit. A bare number or "rate limit" could be the subject of the task. */
const RATE_LIMIT_MESSAGES = [
  /(^|error|status|http|code)\W{0,4}(429|529)\b(?! *(rows|files|tests|lines))/i,
  /too many requests|resource_exhausted|overloaded_error/i,
  /rate[ _-]?limit(ed\b|_error|[ _](is )?(exceeded|reached))/i,
  /(usage|session|weekly) limit|hit your limit|quota (is )?(exceeded|exhausted)|(exceeded|exhausted) your .{0,30}quota/i,
];

/** The line near the end of an output that says that the model's provider refused to answer. */
export function findRateLimit(...outputs: string[]): string | undefined {
  const lines = outputs.flatMap((output) => output.trim().split('\n').slice(-RATE_LIMIT_LINES));
  const line = lines.find((one) => RATE_LIMIT_MESSAGES.some((refusal) => refusal.test(one)));
  return line && excerpt(line.trim(), 300);
}
