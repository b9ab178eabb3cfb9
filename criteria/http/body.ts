// Checks the body of an answer: for a text, for a field of its JSON, or for both.
import { decodeBuffer } from 'encoding-sniffer';
import { z } from 'zod';
import { strictObject } from '../../core/contract/parse.ts';
import { exactNumber, exactText, searchText } from '../../core/contract/values.ts';
import { fieldAt, parseJson, parseWithLongNumbersAsText } from '../../core/json.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt, printable } from '../../core/text.ts';
import { type FieldsOf, passIf } from '../define.ts';
import { watchFor } from '../text/streamed-text.ts';

const MAX_BODY_BYTES = 16 * 1024 * 1024;
const TOO_LARGE: Finding = { status: 'error', observed: 'with more than 16 MiB, which is the limit; ask for less' };
/** How long the body of an unwanted answer may take, since it is only evidence. */
const GLANCE_MS = 500;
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

export function readsBody({ body_contains, json }: Fields): boolean {
  return body_contains !== undefined || json !== undefined;
}

/** Words that follow "to answer 200". */
export function describeBody({ body_contains: text, json }: Fields): string {
  const value = json?.equals === undefined ? 'is set' : `is ${JSON.stringify(json.equals)}`;
  return (
    (text === undefined ? '' : ` and say "${text}"`) + (json ? `, in JSON whose field ${json.field} ${value}` : '')
  );
}

/** An answer to a request with credentials `isPrivate`. It is never quoted: it may repeat them, in any encoding. */
export async function checkBody(response: Response, fields: Fields, isPrivate: boolean): Promise<Finding> {
  const { json } = fields;
  const page = await readPage(response, json && 'utf-8', (text) => !json && hasText(text, fields));
  return { ...checkPage(page, fields, isPrivate), ...(!isPrivate && { evidence: { output: page.text } }) };
}

/** The start of an answer that has the wrong status, which often says why. */
export async function glanceAt({ headers, body }: Response): Promise<string> {
  const prompt = body?.pipeThrough(new TransformStream(), { signal: AbortSignal.timeout(GLANCE_MS) }) ?? null;
  const page = await readPage({ headers, body: prompt }, undefined, () => false, EAGER_BYTES).catch(() => undefined);
  return page?.isCut ? `${page.text.replace(/\S{0,200}$/, '')}\n[the rest was not read]` : (page?.text ?? '');
}

function hasText(page: string, { body_contains }: Fields): boolean {
  return body_contains === undefined || watchFor(body_contains)(page);
}

function checkPage({ text, isCut }: Page, fields: Fields, isPrivate: boolean): Finding {
  const start = isPrivate ? '' : `: "${excerpt(printable(text.slice(0, 1000)), 200)}"`;
  if (!hasText(text, fields)) return isCut ? TOO_LARGE : passIf(false, `without that text${start}`);
  if (!fields.json) return passIf(true, 'with that text');

  if (isCut) return TOO_LARGE;
  const answer = parseJson(text);
  if (answer === undefined) return passIf(false, `with a body that is not JSON${start}`);
  const { field, equals } = fields.json;
  const value = fieldAt(answer, field);
  if (value === undefined) return passIf(false, `without the field ${field}${start}`);
  // `equals` can give a number that long only in quotes.
  const written = typeof value === 'number' ? fieldAt(parseWithLongNumbersAsText(text), field) : value;
  const holds = equals === undefined ? value !== null : isEqual(value, equals) || written === equals;
  if (holds) return passIf(true, `with that ${field}`);
  const shown = isPrivate || written === value ? describeValue(value, isPrivate) : excerpt(String(written), 200);
  return passIf(false, `where ${field} is ${shown}`);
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
export async function readPage(
  { headers, body }: Pick<Response, 'headers' | 'body'>,
  defaultCharset: string | undefined,
  isEnough: (page: string) => boolean,
  maxBytes = MAX_BODY_BYTES,
): Promise<Page> {
  const charset = /;\s*charset="?([\w.:-]+)/i.exec(headers.get('content-type') ?? '')?.[1] ?? defaultCharset;
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  const page = (): string =>
    decodeBuffer(Buffer.concat(chunks, Math.min(bytes, maxBytes)), {
      transportLayerEncodingLabel: charset,
      defaultEncoding: 'utf-8',
    });
  try {
    for await (const chunk of body ?? []) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > maxBytes || (bytes <= EAGER_BYTES && isEnough(page()))) break;
    }
  } catch (error) {
    if (!isEnough(page())) throw error;
  }
  return { text: page(), isCut: bytes > maxBytes };
}
