import { createRequire } from 'node:module';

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
