import { z } from 'zod';
import { exactNumber, exactText } from './fields.ts';

const MAX_PARAMS = 50;
const MAX_VALUE_LENGTH = 2000;
const NAME = /^[a-z]\w{0,63}$/i;

const value = z.union(
  [exactText.max(MAX_VALUE_LENGTH, `at most ${MAX_VALUE_LENGTH} characters`), exactNumber, z.boolean()],
  'needs a text, a number, true or false',
);

/** The names and values for `{{params.NAME}}`. */
export const params = z.record(z.string(), value, 'needs names with their values').superRefine((given, context) => {
  const names = Object.keys(given);
  if (names.length > MAX_PARAMS) {
    context.addIssue({
      code: 'too_big',
      origin: 'array',
      maximum: MAX_PARAMS,
      message: `at most ${MAX_PARAMS} params`,
    });
    return;
  }
  if (!names.every((name) => NAME.test(name))) {
    context.addIssue('a name needs a letter, and then letters, digits and _, at most 64');
  } else if (new Set(names.map((name) => name.toUpperCase())).size < names.length) {
    context.addIssue('two names differ only in case, so commands would get them as one variable');
  }
});
export type Params = z.output<typeof params>;
