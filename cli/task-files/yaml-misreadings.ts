// Valid YAML that says something else than its author meant, such as a command whose leading ! is taken for a tag.
import {
  type Document,
  isAlias,
  isMap,
  isPair,
  isScalar,
  type LineCounter,
  type Node,
  type Pair,
  Scalar,
  visit,
} from 'yaml';
import { TASK_FIELDS } from '../../core/contract/task-fields.ts';
import { excerpt } from '../../core/text.ts';

/** What fields hold, besides those of `TASK_FIELDS`. A field that is not listed, such as a plug-in's, is `other`. */
const FIELDS = {
  command: 'run',
  sql: 'query where was',
  pattern: 'pattern contains output_contains body_contains must_pass field',
  path: 'path paths glob only must files report cwd url',
  value: 'equals const enum',
  prose: 'title name prompt',
  // No valid value of these has a #, so whatever follows a # is a comment.
  word: `id tasks type use without shell source credentials change drafted_by timeout within holds_for every cron
    time_zone`,
} as const;
type Kind = keyof typeof FIELDS | 'param' | 'other';

const KINDS = new Map<string, Kind>([
  ...Object.entries(FIELDS).flatMap(([kind, names]) => names.split(/\s+/).map((name) => [name, kind as Kind] as const)),
  ...Object.entries(TASK_FIELDS).map(([name, { holds }]) => [name, holds] as const),
]);

export const QUOTE_PLACEHOLDERS = 'put a text that has a placeholder in quotes';
/** A space that looks like an ordinary one, or like nothing, and that YAML takes for a letter. */
export const ODD_SPACE = /[\u00a0\u2000-\u200b\u202f\u205f\u3000]/;

const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/;
/** As people write a comment, and unlike `#12`, `# 12`, `## Summary` or SQL's `#>`. */
const ORDINARY_COMMENT = /^#\s.*\p{L}/u;
/** A quoted string of a shell or of SQL. An apostrophe after a letter opens none. */
const QUOTED = /"(?:[^"\\]|\\.)*"|(?<![\p{L}\p{N}])'[^']*'/gu;
/** Lines that are plainly parts of one command. */
const OPEN_END = /(&&|[|;({]|\b(do|then|else))$/;
const CONTINUATION = /^(-|&&|\||\d?[<>]|[)}])/;
/** The column at which YAML libraries wrap a long value, give or take one. */
const MARGIN = 80;

interface Misreading {
  line: number;
  /** What would happen, and the fix. */
  message: string;
}

/** A scalar that is not a key, with the text around it. */
interface Value {
  node: Scalar;
  kind: Kind;
  /** Whether its key is in double quotes, as in JSON. */
  isJson: boolean;
  /** As in the file, with its quotes. */
  written: string;
  /** The text before it on its first line, and after it on its last. */
  before: string;
  after: string;
}

/** The first place where `document`, which was parsed from `text`, is not what it looks like. */
export function findMisreading(document: Document, text: string, lines: LineCounter): Misreading | undefined {
  const aliases = new Set<string>();
  visit(document, { Alias: (_, { source }) => void aliases.add(source) });

  const anchors = new Set<string>();
  let found: Misreading | undefined;
  visit(document, {
    Node(role, node, path) {
      const [start] = node.range ?? [0];
      const pairs = path.filter(isPair);
      const own = role === 'key' ? pairs.pop() : undefined;
      if (node.anchor) anchors.add(node.anchor);
      const message =
        lostPrefix(node, text.slice(Math.max(0, start - 3), start), anchors, aliases) ??
        (own ? brokenKey(node, own, path.at(-2)) : undefined) ??
        (!own && isScalar(node) ? changedValue(scalarInContext(node, pairs, text, lines)) : undefined);
      if (message === undefined) return undefined;
      found = {
        line: lines.linePos(start).line,
        message: pairs.length > 0 ? `${pairs.at(-1)?.key}: ${message}` : message,
      };
      return visit.BREAK;
    },
  });
  return found;
}

export function oddSpaceMessage(text: string): string {
  const code = ODD_SPACE.exec(text)?.[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  return `there is a no-break space or the like (U+${code}), which YAML does not take for a space. Type an ordinary one`;
}

function scalarInContext(node: Scalar, pairs: Pair[], text: string, lines: LineCounter): Value {
  const [key, parent] = [pairs.at(-1)?.key, pairs.at(-2)?.key];
  const [start, end] = node.range ?? [0, 0];
  const nextLine = lines.lineStarts[lines.linePos(end).line];
  return {
    node,
    kind: String(parent) === 'params' ? 'param' : (KINDS.get(String(key)) ?? 'other'),
    isJson: isScalar(key) && key.type === Scalar.QUOTE_DOUBLE,
    written: text.slice(start, end),
    before: text.slice(lines.lineStarts[lines.linePos(start).line - 1], start),
    after: text.slice(end, nextLine),
  };
}

function lostPrefix(node: Node, before: string, anchors: Set<string>, aliases: Set<string>): string | undefined {
  if (isAlias(node)) {
    if (anchors.has(node.source)) return undefined;
    return `YAML takes *${node.source} for an alias, and no anchor has that name. Put the value in single quotes`;
  }
  // In front of brackets, as in `! [ -f a ]`, a bare ! becomes the standard tag of a list.
  if (node.tag && (!STANDARD_TAG.test(node.tag) || before === ' ! '))
    return 'YAML takes the leading ! for a tag, and drops it. Put the whole value in single quotes';
  if (isScalar(node) && node.anchor && !aliases.has(node.anchor))
    return `YAML takes &${node.anchor} for an anchor, which nothing uses, and drops it. Put the whole value in single quotes`;
  return undefined;
}

function brokenKey(key: Node, { value }: Pair, map: unknown): string | undefined {
  if (isMap(key) && key.flow) return QUOTE_PLACEHOLDERS;
  if (!isScalar(key)) return undefined;
  const name = key.source ?? '';
  if (key.type === Scalar.PLAIN && [name.at(0), name.at(-1), /^(-|\w+:)(.)/.exec(name)?.[2]].some(isOddSpace))
    return oddSpaceMessage(name);
  if (value !== null || !isMap(map) || !map.flow) return undefined;
  if (/^\w+:/.test(name)) return `put a space after the colon in ${excerpt(name, 60)}`;
  return `between braces a comma ends a value, so "${excerpt(name, 60)}" would be a key. Put the whole value in quotes`;
}

function changedValue(value: Value): string | undefined {
  return oddSpace(value) ?? cutByComment(value) ?? changedNumber(value) ?? changedEscape(value) ?? joinedLines(value);
}

function isOddSpace(character: string | undefined): boolean {
  return ODD_SPACE.test(character ?? '');
}

function oddSpace({ node, kind, written, before }: Value): string | undefined {
  if (node.type !== Scalar.PLAIN) return undefined;
  // `key: value` and `- item` with such a space are one scalar, which then begins its line.
  const separator = /^[\s-]*$/.test(before) ? /^(-|\w+:)(.)/.exec(written)?.[2] : undefined;
  const ends = ['command', 'path', 'word'].includes(kind) ? [written.at(0), written.at(-1)] : [];
  return [separator, ...ends].some(isOddSpace) ? oddSpaceMessage(written) : undefined;
}

function cutByComment({ node, kind, written, after }: Value): string | undefined {
  const comment = after.trim();
  if (node.type !== Scalar.PLAIN || kind === 'word' || !comment.startsWith('#')) return undefined;
  const isOrdinary = ORDINARY_COMMENT.test(comment);
  const isCut =
    written === ''
      ? ['pattern', 'value'].includes(kind) || (kind === 'prose' && !isOrdinary)
      : (typeof node.value === 'string' || kind !== 'other') &&
        (!isOrdinary || isQuotedAt(written + after, written.length));
  if (!isCut) return undefined;
  return `YAML takes "${excerpt(comment, 60)}" for a comment, and drops it. Put the value in quotes, with that part if it belongs to the value`;
}

function isQuotedAt(text: string, offset: number): boolean {
  return [...text.matchAll(QUOTED)].some(({ index, 0: quoted }) => index < offset && offset < index + quoted.length);
}

/** YAML reads `007` as 7 and `1.10` as 1.1, which would name another task, file or version. */
function changedNumber({ node: { value, source }, kind, isJson }: Value): string | undefined {
  if (typeof value !== 'number' || String(value) === source) return undefined;
  // These may well be meant as numbers, such as a `max` of 0.50. No number is written with a zero in front, though.
  if ((kind === 'other' || (kind === 'value' && isJson)) && !/^0\d/.test(source ?? '')) return undefined;
  const asNumber = ['other', 'value', 'param'].includes(kind) ? `. If that is meant, write ${value}` : '';
  return `put ${source} in quotes, or it is read as the number ${value}${asNumber}`;
}

function changedEscape({ node, kind, written }: Value): string | undefined {
  if (node.type !== Scalar.QUOTE_DOUBLE || kind === 'prose') return undefined;
  // \n, \t and the like mean the same to YAML as to a pattern or printf, but no path has them.
  const changed = kind === 'path' ? /[0abefnrtvLNP_ ]/ : /[0bLNP_ ]/;
  const [escaped] =
    [...written.matchAll(/\\(.)/gs)].find(({ index, 1: letter = '' }) => {
      // Libraries escape a space beside a line break, to keep the space.
      const keepsSpace = letter === ' ' && /\n *$/.test(written.slice(0, index));
      return changed.test(letter) && !keepsSpace && !/^\\ (\n|\\n)/.test(written.slice(index, index + 4));
    }) ?? [];
  if (!escaped) return undefined;
  const meaning = { '\\b': 'a backspace', '\\ ': 'a space' }[escaped] ?? 'an invisible character';
  return `between double quotes "${escaped}" is ${meaning}. Write "\\${escaped}", or use single quotes in YAML`;
}

function joinedLines({ node, kind, written, before }: Value): string | undefined {
  if (node.type === Scalar.BLOCK_LITERAL || !['command', 'sql', 'pattern', 'path', 'value'].includes(kind))
    return undefined;
  if (!written.includes('\n')) return undefined;
  const isBlock = node.type === Scalar.BLOCK_FOLDED;
  const endsInBreak = isBlock && String(node.value).endsWith('\n');
  if (endsInBreak && kind !== 'command' && kind !== 'sql')
    return 'after > YAML ends the value with a line break, which would be looked for too. Write it on one line, in quotes';

  const lines = (before + written).split('\n').slice(isBlock ? 1 : 0);
  for (const [index, whole] of lines.entries()) {
    const [line, next] = [
      (index === 0 && !isBlock ? whole.slice(before.length) : whole).trim(),
      lines[index + 1]?.trim(),
    ];
    if (!line || !next) continue;
    // YAML keeps the breaks around a block's lines that are indented further, and drops an escaped break with its \.
    if (
      isBlock
        ? !String(node.value).includes(`${line} ${next}`)
        : node.type === Scalar.QUOTE_DOUBLE && line.endsWith('\\')
    )
      continue;
    if (isSafeToJoin(kind, line, next, !endsInBreak && isWrapped(whole, next))) continue;
    const fix = kind === 'command' || kind === 'sql' ? 'Begin the value with | to keep its lines, or write' : 'Write';
    return `YAML joins "${excerpt(line, 60)}" and "${excerpt(next, 60)}" into one line. ${fix} it on one line`;
  }
  return undefined;
}

function isSafeToJoin(kind: Kind, line: string, next: string, wasWrapped: boolean): boolean {
  const code = line.replace(QUOTED, '""');
  // A comment would swallow the next line.
  if (kind === 'sql') return !code.includes('--');
  if (kind !== 'command') return wasWrapped;
  if (/(^|\s)#|\\$/.test(code) || next.startsWith('#')) return false;
  return wasWrapped || OPEN_END.test(line) || CONTINUATION.test(next);
}

/** Whether the margin falls in the word before the break or in the word after it, as when a library wrote the file. */
function isWrapped(line: string, next: string): boolean {
  const [word = ''] = next.split(' ');
  return line.trimEnd().lastIndexOf(' ') <= MARGIN + 1 && line.length + 1 + word.length >= MARGIN - 1;
}
