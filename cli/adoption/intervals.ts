import { Duration } from 'luxon';
import { refuse } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { durationMs } from '../../core/time.ts';

const UNITS = ['d', 'h', 'm', 's', 'ms'];
const AMOUNT_WITH_UNIT = /\d+(?:\.\d+)? ?[a-z]+/gi;
/** Hours first, as Postgres reads it. The SQL standard puts the days before it, with no unit. */
const CLOCK = /(?:^(\d+) )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/;

/** An interval in any of Postgres's styles ("1 day 06:00:00", "PT6H", "@ 6 hours"), as a duration such as "30h". */
export function readInterval(column: string, text: string): string {
  const shown = `${column}: "${excerpt(text, 100)}"`;
  if (/\d ?(mon|y)|^P[^T]*[YM]/i.test(text))
    refuse('invalid', `${shown} has months or years, whose length varies; give days, or a cron string`);
  const length = Math.round(text.startsWith('P') ? Duration.fromISO(text).toMillis() : lengthOf(text));
  if (!(length > 0)) refuse('invalid', `${shown} is not an interval with its unit, such as 6h, 06:00:00 or 1 day`);
  const unit = UNITS.find((name) => length % durationMs(`1${name}`) === 0);
  return `${length / durationMs(`1${unit}`)}${unit}`;
}

/** NaN unless all of the text is understood. */
function lengthOf(text: string): number {
  const [, days = 0, hours = 0, minutes = 0, seconds = 0] = CLOCK.exec(text) ?? [];
  const words = text.replace(CLOCK, '');
  if (!/^@?[\s,]*$/.test(words.replace(AMOUNT_WITH_UNIT, ''))) return Number.NaN;
  const parts = [`${days}d`, `${hours}h`, `${minutes}m`, `${seconds}s`, ...(words.match(AMOUNT_WITH_UNIT) ?? [])];
  return parts.reduce((sum, part) => sum + durationMs(part), 0);
}
