import { createRequire } from 'node:module';
import { FixedOffsetZone, IANAZone } from 'luxon';

let names: Map<string, string> | undefined;

/**
 * The name as the IANA database spells it, which is all that Temporal takes. Node also takes any case, offsets, and
 * abbreviations of its own (BST is Dhaka), and it lists no aliases, so it cannot be asked.
 */
export function ianaName(zone: string): string | undefined {
  names ??= new Map(
    [...Object.keys(createRequire(import.meta.url)('tzdata').zones), ...Intl.supportedValuesOf('timeZone')].map(
      (name) => [name.toLowerCase(), name],
    ),
  );
  return names.get(zone.toLowerCase());
}

/** The zone that a stored routine fires in. 0.2.0 stored whatever Node took, and meant by it what Node does. */
export function storedZone(zone: string): string {
  const known = ianaName(zone);
  if (known) return known;
  const hours =
    (FixedOffsetZone.parseSpecifier(`UTC${zone.replace(/^([+-]\d\d)(\d\d)$/, '$1:$2')}`)?.offset(0) ?? NaN) / 60;
  // The signs of these names are the reverse of ISO's.
  if (Number.isInteger(hours)) return ianaName(`Etc/GMT${hours > 0 ? '-' : '+'}${Math.abs(hours)}`) ?? zone;
  return IANAZone.isValidZone(zone)
    ? new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions().timeZone
    : zone;
}
