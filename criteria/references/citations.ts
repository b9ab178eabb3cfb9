// Reads the references of a Markdown text. It looks nothing up.
import MarkdownIt, { type Token } from 'markdown-it';
import { parseJson } from '../../core/json.ts';
import { withoutFence } from '../../core/text.ts';

/** `path:10`, `path:10:5`, `path:10-20`, `path#L10-L20` and `path:10,20-30`. */
const PLACE = /^([^:]+?)(?::L?|#L)(\d+(?:[:C]\d+)?(?:(?:[-–]|, ?)L?\d+(?:[:C]\d+)?)*):?$/;
const COMMIT_ID = /^([\da-f]{40}|[\da-f]{64})$/i;
const MAX_PLACE_LENGTH = 1000;
const NO_SOURCE = /^(mailto|tel|sms|data|javascript):|^$/i;
/** GitHub shows such a block quote as a note of the author's own. */
const ALERT = /^\s*\[![A-Z]+\]/;
const FILE_NAME =
  /(^|\/)((Make|Docker|Gem|Jenkins|Proc)file|LICENSE|README)$|\.([cm]?[jt]sx?|pyi?|go|rs|java|kts?|scala|rb|php|[ch](pp)?|cc|cs|swift|exs?|lua|dart|vue|svelte|(ba)?sh|ps1|sql|mdx?|rst|txt|log|[ct]sv|json[cl]?|ya?ml|toml|xml|ini|cfg|conf|env|lock|html?|s?css|tf|proto|gradle|properties)$/i;
const HOST_NAME =
  /^[^/]*\.(com|org|net|edu|gov|io|dev|app|ai|co|cloud|local|localhost|internal|svc|lan|test|example)(\/|$)/i;

// Without `html`, tags are plain text, so that they hide no reference.
const markdown = new MarkdownIt({ linkify: true });
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.validateLink = () => true;

export type Lines = [first: number, last: number];

export interface FileTarget {
  kind: 'file';
  /** Empty for the text itself. */
  path: string;
  lines?: Lines;
  anchor?: string;
  /** A link has to work as it is written. A code span may give only the end of a path. */
  isLink: boolean;
  /** Whether it is meant as a file, if there is no such file: `db:5432` has the form of `Makefile:12`. */
  isFile: 'yes' | 'maybe' | 'no';
}

type Target = FileTarget | { kind: 'commit'; id: string } | { kind: 'url'; url: string };

export interface Quote {
  /** As it is written and, for a block quote, also as it is shown. */
  forms: string[];
  isProse: boolean;
  /** No sentence stands between the last reference and the quote. */
  isRightAfter: boolean;
}

export type Citation = Target & {
  written: string;
  /** In the citing text. */
  line: number | undefined;
  /** The references of a paragraph share the quote that follows it. */
  quote?: Quote;
  /** The quote that has this reference in it. */
  partOf?: Quote | undefined;
  /** It is the text of a link, so the two are one reference. */
  isLabel?: boolean;
};

export function readCitations(text: string): Citation[] {
  const { tokens, source, definitions } = parse(text);
  const citations: Citation[] = [];
  let line = 1;
  /** The paragraph or heading that has just ended. */
  let lead: ReturnType<typeof readInline> | undefined;
  /** The block quotes that are open. */
  const around: (Quote | undefined)[] = [];
  for (const [index, token] of tokens.entries()) {
    if (token.map) line = token.map[0] + 1;
    if (token.type === 'inline') {
      lead = readInline(token, line);
      for (const citation of lead.found) citations.push(Object.assign(citation, { partOf: around.find(Boolean) }));
      continue;
    }
    if (token.type === 'blockquote_close') around.pop();
    if (token.nesting === -1 && token.type !== 'table_close') continue;
    const { found = [], isRightAfter = false } = lead ?? {};
    lead = undefined;
    const isProse = token.type === 'blockquote_open';
    const isCode = token.type === 'fence' || token.type === 'code_block';
    const forms = isCode ? [token.content] : isProse && found.length > 0 && blockQuoteAt(index, around.length + 1);
    const quote = forms ? { forms, isProse, isRightAfter } : undefined;
    // Code that follows a link by a sentence or more is an example, unless the link names lines.
    const quoted = isCode && !isRightAfter ? found.filter((citation) => 'lines' in citation) : found;
    if (quote) for (const citation of quoted) citation.quote = quote;
    if (isProse) around.push(quote);
  }

  function blockQuoteAt(start: number, depth: number): string[] | undefined {
    const { map, level } = tokens[start] as Token;
    let end = start + 1;
    while ((tokens[end]?.level ?? level) > level) end++;
    const markers = new RegExp(`^(\\s*>){1,${depth}}`);
    const written = source.slice(...(map ?? [])).map((row) => row.replace(markers, ''));
    const shown = shownText(tokens.slice(start, end));
    return ALERT.test(shown) ? undefined : [written.join('\n'), shown];
  }

  // A list of sources may define links that the text never uses.
  const used = new Set(tokens.flatMap(({ children }) => children?.map(addressOf) ?? []));
  return [...citations, ...definitions.filter((href) => !used.has(href)).flatMap((href) => fromLink(href, undefined))];
}

/** The anchors that a Markdown or HTML text has, as `anchorKey` gives them. */
export function anchorsOf(text: string): Set<string> {
  const { tokens } = parse(text);
  const anchors = writtenAnchorsOf(text);
  const repeats = new Map<string, number>();
  for (const [index, { type }] of tokens.entries()) {
    if (type !== 'heading_open') continue;
    const key = anchorKey(shownText(tokens.slice(index + 1, index + 2)).replace(/<[^<>]*>|\{#[^{}]*\}/g, ''));
    const earlier = repeats.get(key) ?? 0;
    repeats.set(key, earlier + 1);
    anchors.add(`${key}${earlier || ''}`);
  }
  return anchors;
}

/** The anchors that a text names itself, as HTML does. */
export function writtenAnchorsOf(text: string): Set<string> {
  const anchors = new Set(['top']);
  for (const [, id = ''] of text.matchAll(/(?:\s(?:id|name)=["']?|\{#)([^\s"'>}]+)/g)) anchors.add(anchorKey(id));
  return anchors;
}

/** Only letters and digits, since each renderer treats a heading's punctuation and accents in its own way. */
export function anchorKey(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** Roughly what a browser shows. Only the tags of blocks part words. */
export function shownHtml(html: string): string {
  const text = html
    .replace(/<\/?(?:a|b|i|em|strong|code|span|sup|sub|mark|abbr)\b[^<>]*>/gi, '')
    .replace(/<[^<>]*>/g, ' ');
  return text.replace(/&#?\w+;/g, markdown.utils.unescapeAll);
}

/** A result is JSON if a criterion reads its fields. The references are then in its strings. */
export function proseOf(text: string): string {
  const inner = withoutFence(text.replace(/^\uFEFF/, ''));
  if (typeof parseJson(inner) !== 'object') return inner;
  const strings = inner.match(/"[^"\\]*(?:\\.[^"\\]*)*"/g) ?? [];
  return strings.map((string) => JSON.parse(string)).join('\n\n');
}

function parse(text: string): { tokens: Token[]; source: string[]; definitions: string[] } {
  // The invisible space keeps a footnote from being read as the definition of a link.
  const source = text.split(/\r\n?|\n/).map((row) => row.replace(/^( {0,3}\[\^[^\]]+\]):/, '$1\u200B:'));
  const env: { references?: Record<string, { href: string; title: string }> } = {};
  const tokens = markdown.parse(source.join('\n'), env);
  return { tokens, source, definitions: Object.values(env.references ?? {}).map(({ href }) => href) };
}

function shownText(tokens: Token[]): string {
  const inline = ({ type, content }: Token): string => (type.endsWith('break') ? '\n' : content);
  return tokens.map(({ children, content }) => children?.map(inline).join('') ?? content).join('\n');
}

function addressOf(token: Token): string | undefined {
  return (token.attrGet('href') ?? token.attrGet('src'))?.toString();
}

function isSurelyMeant(citation: Citation): boolean {
  return citation.kind !== 'file' || citation.isFile !== 'no';
}

function readInline({ children }: Token, firstLine: number): { found: Citation[]; isRightAfter: boolean } {
  const found: Citation[] = [];
  let [line, since] = [firstLine, ''];
  let link: Citation[] | undefined;
  for (const token of children ?? []) {
    const address = addressOf(token);
    const cited =
      address !== undefined
        ? fromLink(address, line)
        : token.type === 'code_inline'
          ? fromSpan(token.content, line)
          : [];
    for (const citation of cited) found.push(link?.[0] ? asLabel(citation, link[0]) : citation);
    if (token.type === 'link_open') link = cited;
    if (token.type === 'link_close') link = undefined;
    if (token.type.endsWith('break')) [line, since] = [line + 1, `${since} `];
    if (cited.some(isSurelyMeant)) since = '';
    else if (token.type === 'text' && !link) since += token.content;
  }
  return { found, isRightAfter: !/[.!?]\s+\S/.test(since) };
}

/** The text of a link to another host may name a file or a commit of another project. */
function asLabel(citation: Citation, link: Citation): Citation {
  const mayBeForeign = link.kind === 'url' && citation.kind === 'file' && citation.isFile === 'yes';
  return { ...citation, isLabel: true, ...(mayBeForeign && { isFile: 'maybe' }) };
}

function fromSpan(content: string, line: number): Citation[] {
  const written = content.trim();
  if (COMMIT_ID.test(written)) return [{ kind: 'commit', id: written.toLowerCase(), written, line }];
  const place = readPlace(written.replaceAll('\\', '/'));
  if (!place) return [];
  const { path, ranges } = place;
  return ranges.map((lines) => ({ kind: 'file', path, lines, isLink: false, isFile: isFile(path), written, line }));
}

function isFile(path: string): FileTarget['isFile'] {
  if (FILE_NAME.test(path)) return /[\s(=@]/.test(path.replace(/\([\w.-]+\)\/|\/@/g, '/')) ? 'maybe' : 'yes';
  if (HOST_NAME.test(path) || /[\s(=@]/.test(path) || !/\p{L}/u.test(path)) return 'no';
  const hasExtension = /\.\p{L}\w*$/u.test(path);
  if (path.includes('/')) return hasExtension ? 'yes' : 'maybe';
  return hasExtension ? 'maybe' : 'no';
}

function fromLink(href: string, line: number | undefined): Citation[] {
  if (NO_SOURCE.test(href)) return [];
  const common = { written: decoded(href), line };
  const [, address = '', fragment = ''] = /^(?:file:\/\/)?([^?#]*)[^#]*#?(.*)$/s.exec(href) ?? [];
  const [path, anchor] = [decoded(address), decoded(fragment)];
  const file = { kind: 'file', path, isLink: true, isFile: 'yes', ...common } as const;
  // Editors take `a.ts:10` for a link to a line, though it has the form of a URL.
  const place = readPlace(path);
  if (place && isFile(place.path) !== 'no' && !href.startsWith('//')) {
    return place.ranges.map((lines) => ({ ...file, path: place.path, lines }));
  }
  if (/^([a-z][\w+.-]*:|\/\/)/i.test(address))
    return [{ kind: 'url', url: href.replace(/^\/\//, 'https://'), ...common }];
  return readPlace(`file#${anchor}`)?.ranges.map((lines) => ({ ...file, lines })) ?? [{ ...file, anchor }];
}

function readPlace(text: string): { path: string; ranges: Lines[] } | undefined {
  const [, path, numbers] = (text.length <= MAX_PLACE_LENGTH && PLACE.exec(text)) || [];
  if (!path || !numbers) return undefined;
  // In `10:5-20` the 20 is a column.
  const withoutColumns = numbers.replace(/:\d+[-–]\d+(?![\d:])|[:C]\d+|L/g, '');
  const ranges = withoutColumns.split(',').map((range): Lines => {
    const [first = 0, last = first] = range.split(/[-–]/).map(Number);
    return [first, last];
  });
  return { path, ranges };
}

function decoded(text: string): string {
  return markdown.utils.lib.mdurl.decode(text, '');
}
