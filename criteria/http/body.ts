// Checks the body of an answer: for a text, for a field of its JSON, or for both.
import { decodeBuffer } from 'encoding-sniffer';
import { z } from 'zod';
import { strictObject } from '../../core/contract/parse.ts';
import { exactNumber, exactText, searchText } from '../../core/contract/values.ts';
import { fieldAt, parseJson } from '../../core/json.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import { type FieldsOf, passIf } from '../define.ts';
import { watchFor } from '../text/streamed-text.ts';

const MAX_BODY_BYTES = 1024 * 1024;
/** Up to this size a body is searched after each chunk, in case it is a stream that never ends. */
const EAGER_BYTES = 64 * 1024;

export const BODY_FIELDS = {
  body_contains: searchText.optional(),
  json: strictObject({
    field: searchText,
    equals: z
      .union([exactText, exactNumber, z.boolean(), z.null()], 'needs a text, a number, true, false or null')
      .optional(),
  }).optional(),
};
type Fields = FieldsOf<typeof BODY_FIELDS>;

interface Page {
  text: string;
  isCut: boolean;
}

/** Words that follow "to answer 200". */
export function describeBody({ body_contains: text, json }: Fields): string {
  const value = json?.equals === undefined ? 'is set' : `is ${JSON.stringify(json.equals)}`;
  return (
    (text === undefined ? '' : ` and say "${text}"`) + (json ? `, in JSON whose field ${json.field} ${value}` : '')
  );
}

/** An answer to a request with credentials `isPrivate`. It is never quoted: it may repeat them, in any encoding. */
export async function checkBody(
  response: Response,
  { body_contains, json }: Fields,
  isPrivate: boolean,
): Promise<Finding> {
  const hasText = (page: string): boolean => body_contains === undefined || watchFor(body_contains)(page);
  const { text, isCut } = await readPage(response, json && 'utf-8', (page) => !json && hasText(page));
  const start = isPrivate ? '' : `: "${excerpt(text, 200)}"`;
  if (!hasText(text)) return passIf(false, `without that text${isCut ? ' in the first MiB' : start}`);
  if (!json) return passIf(true, 'with that text');

  if (isCut) return { status: 'error', observed: 'with more than 1 MiB, which is the limit for JSON; ask for less' };
  const answer = parseJson(text);
  if (answer === undefined) return passIf(false, `with a body that is not JSON${start}`);
  const { field, equals } = json;
  const value = fieldAt(answer, field);
  if (value === undefined) return passIf(false, `without the field ${field}${start}`);
  if (equals === undefined ? value !== null : isEqual(value, equals)) return passIf(true, `with that ${field}`);
  return passIf(false, `where ${field} is ${describeValue(value, isPrivate)}`);
}

function isEqual(value: unknown, wanted: unknown): boolean {
  return typeof value === 'string' && typeof wanted === 'string'
    ? value.normalize() === wanted.normalize()
    : value === wanted;
}

function describeValue(value: unknown, isPrivate: boolean): string {
  if (value === null || typeof value === 'boolean') return String(value);
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'an object';
  if (!isPrivate) return excerpt(JSON.stringify(value), 200);
  return `another ${typeof value === 'string' ? 'text' : 'number'}, not shown since the request had credentials`;
}

/**
 * Stops early, and forgives a broken connection, once the text so far `isEnough`. JSON has a `defaultCharset`, so that
 * a <meta> tag in one of its strings is not taken for a declaration.
 */
async function readPage(
  { headers, body }: Response,
  defaultCharset: string | undefined,
  isEnough: (page: string) => boolean,
): Promise<Page> {
  const charset = /;\s*charset="?([\w.:-]+)/i.exec(headers.get('content-type') ?? '')?.[1] ?? defaultCharset;
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  const page = (): string =>
    decodeBuffer(Buffer.concat(chunks, Math.min(bytes, MAX_BODY_BYTES)), {
      transportLayerEncodingLabel: charset,
      defaultEncoding: 'utf-8',
    });
  try {
    for await (const chunk of body ?? []) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_BODY_BYTES || (bytes <= EAGER_BYTES && isEnough(page()))) break;
    }
  } catch (error) {
    if (!isEnough(page())) throw error;
  }
  return { text: page(), isCut: bytes > MAX_BODY_BYTES };
}
