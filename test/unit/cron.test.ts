import { expect, test } from 'vitest';
import { nextFiring, parseCron } from '../../core/contract/cron.ts';
import { ianaName } from '../../core/contract/time-zones.ts';

function firings(cron) {
  let time = Date.UTC(2030, 0, 1); // A Tuesday.
  return Array.from({ length: 3 }, () => {
    time = nextFiring(parseCron(cron), time);
    return new Date(time).toISOString().slice(5, 16);
  });
}

test.each([
  ['0 */6 * * *', ['01-01T06:00', '01-01T12:00', '01-01T18:00']],
  ['@weekly', ['01-06T00:00', '01-13T00:00', '01-20T00:00']],
  ['30 9 * * 7', ['01-06T09:30', '01-13T09:30', '01-20T09:30']],
  ['0 9 * FEB fri-sat', ['02-01T09:00', '02-02T09:00', '02-08T09:00']],
  ['0 9 * * 5-7', ['01-04T09:00', '01-05T09:00', '01-06T09:00']],
  ['1-2,2 0 * * *', ['01-01T00:01', '01-01T00:02', '01-02T00:01']],
  // Either the 8th or a Friday; but with a star in front, both an odd day and a Friday.
  ['0 0 8 * 5', ['01-04T00:00', '01-08T00:00', '01-11T00:00']],
  ['0 0 */2 * 5', ['01-11T00:00', '01-25T00:00', '02-01T00:00']],
  ['0 0 29 2 *', ['02-29T00:00', '02-29T00:00', '02-29T00:00']],
])('%s fires as in crontab', (cron, expected) => expect(firings(cron)).toEqual(expected));

test.each([
  ['0 0 0 * * *', 'UTC', 'five fields'],
  ['@reboot', 'UTC', 'five fields'],
  ['0 0 L * *', 'UTC', "not crontab's syntax"],
  ['0 0 ? * 1#2', 'UTC', "not crontab's syntax"],
  ['5/10 * * * *', 'UTC', "not crontab's syntax"],
  ['60 * * * *', 'UTC', 'out of range'],
  ['*/0 * * * *', 'UTC', 'out of range'],
  ['0 0 30 2 *', 'UTC', 'does not exist'],
  ['0 9 * * *', 'Mars/Olympus', 'not a time zone'],
  ['0 9 * * *', 'PST', 'not a time zone'],
  ['0 9 * * *', 'SystemV/EST5', 'not a time zone'],
  ['0 9 * * *', '+01:00', 'not a time zone'],
  ['0 9 * * *', 'Factory', 'not a time zone'],
  ['30 2 * * *', 'Europe/Berlin', 'clocks change'],
  ['30 1 * * *', 'America/New_York', 'clocks change'],
])('%s in %s is refused', (cron, zone, cause) => expect(() => parseCron(cron, zone)).toThrow(cause));

test.each([
  ['30 3 * * *', 'Europe/Berlin'],
  ['30 2 * * 1-5', 'Europe/Berlin'],
  ['30 * * * *', 'Europe/Berlin'],
  ['30 2 * * *', 'Asia/Tokyo'],
])('%s in %s never meets a change of the clocks that matters', (cron, zone) =>
  expect(parseCron(cron, zone)).toHaveLength(1),
);

test.each([
  ['utc', 'UTC'],
  ['europe/berlin', 'Europe/Berlin'],
  ['asia/kolkata', 'Asia/Kolkata'],
  ['Europe/Kyiv', 'Europe/Kyiv'],
  ['us/pacific', 'US/Pacific'],
  ['cet', 'CET'],
  ['BST', undefined],
])('the IANA name of %s is %s', (given, name) => expect(ianaName(given)).toBe(name));
