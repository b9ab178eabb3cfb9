import { createRequire } from 'node:module';
import { FixedOffsetZone, IANAZone } from 'luxon';

let names: Map<string, string> | undefined;

/**
 * The zone's IANA spelling, the only one that Temporal accepts. Node cannot supply this: it accepts any case, offsets
 * and its own abbreviations (BST is Dhaka), and lists no aliases.
 */
export function ianaName(zone: string): string | undefined {
  names ??= new Map(
    [...Object.keys(createRequire(import.meta.url)('tzdata').zones), ...Intl.supportedValuesOf('timeZone')].map(
      (name) => [name.toLowerCase(), name],
    ),
  );
  return names.get(zone.toLowerCase());
}

/** The zone that a stored routine fires in. 0.2.0 stored any name that Node accepted, with Node's meaning. */
export function storedZone(zone: string): string {
  const known = ianaName(zone);
  if (known) return known;
  const hours =
    (FixedOffsetZone.parseSpecifier(`UTC${zone.replace(/^([+-]\d\d)(\d\d)$/, '$1:$2')}`)?.offset(0) ?? NaN) / 60;
  // Etc/GMT names have the opposite sign to ISO offsets.
  if (Number.isInteger(hours)) return ianaName(`Etc/GMT${hours > 0 ? '-' : '+'}${Math.abs(hours)}`) ?? zone;
  return IANAZone.isValidZone(zone)
    ? new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions().timeZone
    : zone;
}
