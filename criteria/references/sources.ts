// Looks up what a reference names: a file, a commit or a page.
import { unescape as decodeEscapes } from 'node:querystring';
import type { Finding } from '../../core/task/criteria.ts';
import { count, listSome } from '../../core/text.ts';
import { type CheckContext, passIf } from '../define.ts';
import { readPage } from '../http/body.ts';
import { get, type Outcome, proxyOrRateLimitError, SERVER_ERRORS } from '../http/request.ts';
import { mayHoldSecrets } from '../workspace/data-folders.ts';
import { findRepository, git } from '../workspace/git.ts';
import {
  anchorKey,
  anchorsOf,
  type Citation,
  type FileTarget,
  type Quote,
  shownHtml,
  writtenAnchorsOf,
} from './citations.ts';
import { type CitedFile, type CitedFiles, linesOf, MAX_FILE_MIB } from './cited-files.ts';
import { hasQuote, lineOfQuote } from './quotes.ts';

const GONE = [404, 410];
const REQUEST_TIMEOUT = 408;
/** So that one site that hangs is named, and does not use up the time of the other links. */
const LINK_TIMEOUT_MS = 20_000;
const MAX_PAGE_BYTES = 2 * 1024 * 1024;

/** `skipped` leaves it to a person. */
export type Status = Pick<Finding, 'status' | 'observed' | 'retry_after_ms'>;

export interface Lookup extends Status {
  /** What is cited, in one spelling. Without it the reference does not count towards `min`. */
  source?: string | undefined;
  /** The lines or the heading. */
  part?: string | undefined;
  /** Whether the source is there, and has the quote that follows the reference. */
  quoted?: Status | undefined;
}

/** The citing text. */
export interface Report {
  text: string;
  /** From the workspace, after symbolic links. Undefined for the result. */
  path: string | undefined;
}

const REAL: Status = passIf(true, 'real');
const wrong = (observed: string): Status => passIf(false, observed);
const unsettled = (observed: string): Status => ({ status: 'skipped', observed });

/** Returns a function that looks up one citation. That gives undefined for a code span which turns out to be no reference. */
export function openSources(
  report: Report,
  files: CitedFiles,
  citations: Citation[],
  context: CheckContext,
): (citation: Citation) => Promise<Lookup | undefined> {
  const ownLines = linesOf(report.text);
  const anchors = new WeakMap<string[], Set<string>>();
  const pages = new Map<string, Promise<Page>>();
  let repository: ReturnType<typeof describeRepository> | undefined;

  async function lookUpFile(target: FileTarget, quote: Quote | undefined): Promise<Lookup | undefined> {
    if (target.path === '') return checkPart(target, 'report.md', ownLines, undefined);
    const found = (await files.find(target, report.path)).filter((file) => target.isFile !== 'no' || !file.isFolder);
    let first: Lookup | undefined;
    // A path may fit one file beside the report and another at the top.
    for (const file of found) {
      const lookup = await checkFile(file, target, quote);
      if (lookup.status === 'pass' && lookup.quoted?.status !== 'fail') return lookup;
      first ??= lookup;
    }
    if (first || target.isFile === 'no') return first;
    if (target.isFile === 'maybe') return unsettled('no such file in the workspace, but it may name something else');
    const alike = (await files.findByEnd(target.path)).map(({ path }) => path);
    const missing = `no such file in the ${context.checkout ? 'commit' : 'workspace'}`;
    return wrong(alike.length > 0 ? `${missing}; give the whole path, as in ${listSome(alike)}` : missing);
  }

  async function checkFile(file: CitedFile, target: FileTarget, quote: Quote | undefined): Promise<Lookup> {
    const { lines, anchor } = target;
    const source = file.path === report.path ? undefined : file.path;
    if (file.isFolder) return { ...(lines ? wrong('a folder, which has no lines') : REAL), source };
    if (!lines && !anchor && !quote) return { ...REAL, source };
    const text = await files.readLines(file);
    if (text) return { ...checkPart(target, file.path, text, quote), source };
    const unread = unsettled(`the file is there, but is no text or is over ${MAX_FILE_MIB} MiB`);
    return { ...(lines || anchor ? unread : REAL), source, part: lines?.join('-') ?? anchor, quoted: unread };
  }

  function checkPart({ lines, anchor }: FileTarget, path: string, text: string[], quote: Quote | undefined): Lookup {
    if (lines && (lines[0] < 1 || lines[0] > lines[1])) return wrong('lines count from 1, and a range goes upwards');
    if (lines && lines[1] > text.length) return wrong(`the file has only ${count(text.length, 'line')}`);
    const part = lines?.join('-') ?? (anchor && anchorKey(anchor));
    if (anchor) {
      if (!/\.(mdx?|markdown|html?)$/i.test(path))
        return { ...unsettled('an anchor in such a file is not checked'), part };
      if (!anchors.has(text)) anchors.set(text, anchorsOf(text.join('\n')));
      if (!anchors.get(text)?.has(anchorKey(anchor))) return wrong('no such heading or anchor');
    }
    return { ...REAL, part, quoted: quote && compare(quote, path, text, lines) };
  }

  async function lookUpCommit(id: string, quote: Quote | undefined): Promise<Lookup | undefined> {
    repository ??= describeRepository(files.folder);
    const { idLength = 40, gap } = await repository;
    // Where ids have 40 digits, 64 are a checksum.
    if (id.length !== idLength) return undefined;
    const answer = gap === NO_REPOSITORY ? '' : await git(files.folder, ['cat-file', '--batch-check'], { input: id });
    const [, type = 'missing'] = answer.split(' ');
    if (type === 'missing') return gap ? { ...unsettled(gap), source: id } : wrong('no such commit in the repository');
    if (type !== 'commit') return undefined;
    // Only the message: the patch may hold files from outside the workspace.
    const message = quote && linesOf(await git(files.folder, ['cat-file', 'commit', id]));
    const quoted = message && (hasQuote(message, quote) ? REAL : unsettled("the quote is not in the commit's message"));
    return { ...REAL, source: id, quoted };
  }

  async function lookUpPage(url: string, quote: Quote | undefined): Promise<Lookup> {
    if (!URL.canParse(url)) return wrong('not a URL');
    const source = withoutFragment(url);
    if (!/^https?:/.test(source)) return { ...unsettled('only http and https can be requested'), source };
    const needsText = (other: Citation): boolean =>
      other.kind === 'url' &&
      URL.canParse(other.url) &&
      withoutFragment(other.url) === source &&
      Boolean(other.quote ?? anchorIn(other.url));
    if (!pages.has(source)) pages.set(source, requestPage(source, citations.some(needsText), context));
    const { lines, anchors, ...status } = await (pages.get(source) as Promise<Page>);
    const anchor = anchorIn(url);
    // GitHub puts "user-content-" before a heading's anchor. A script may handle any other.
    if (anchor && anchors && !anchors.has(anchor) && !anchors.has(`usercontent${anchor}`))
      return { ...unsettled('the page is there, but the anchor was not found on it'), source };
    // A script may put the words on the page, or the page may have changed.
    const isThere = quote && lines && hasQuote(lines, quote);
    return {
      ...status,
      source,
      quoted: isThere ? REAL : unsettled('the page is there, but the quote was not found on it'),
    };
  }

  return (citation) => {
    if (citation.kind === 'commit') return lookUpCommit(citation.id, citation.quote);
    return citation.kind === 'url' ? lookUpPage(citation.url, citation.quote) : lookUpFile(citation, citation.quote);
  };
}

function compare(quote: Quote, path: string, text: string[], lines: FileTarget['lines']): Status {
  // Dry runs would otherwise let an agent guess a secret, one word at a time.
  if (mayHoldSecrets(path)) return unsettled('the file may hold secrets, so the quote is not compared with it');
  if (hasQuote(text, quote, lines)) return REAL;
  const line = lineOfQuote(text, quote);
  if (line) return wrong(`the quote after it is not there, but starts at line ${line}`);
  // Code after a link to a whole file is as often a command or an example.
  return lines || quote.isProse
    ? wrong('the quote after it is not in the file')
    : unsettled('the code after it is not in the file');
}

const NO_REPOSITORY = 'the workspace is in no git repository';

/** `gap` says why a commit that is missing may still be real. */
async function describeRepository(folder: string): Promise<{ idLength?: number; gap?: string | undefined }> {
  if (!(await findRepository(folder))) return { gap: NO_REPOSITORY };
  const answer = await git(folder, ['rev-parse', '--show-object-format', '--is-shallow-repository']);
  const gap = answer.endsWith('true') ? 'no such commit here, but the clone is shallow' : undefined;
  return { idLength: answer.startsWith('sha256') ? 64 : 40, gap };
}

type Page = Status & { lines?: string[]; anchors?: Set<string> };

function anchorIn(url: string): string {
  return anchorKey(decodeEscapes(new URL(url).hash));
}

function withoutFragment(url: string): string {
  return new URL(url).href.replace(/#.*/s, '');
}

async function requestPage(url: string, needsText: boolean, { httpHosts, signal }: CheckContext): Promise<Page> {
  const content: Pick<Page, 'lines' | 'anchors'> = {};
  // A plain timer: Node garbage-collects an `AbortSignal.timeout` that only `AbortSignal.any` refers to.
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), LINK_TIMEOUT_MS);
  const { isOutage, isUnfollowed, ...found } = await get(
    { url },
    { httpHosts, signal: AbortSignal.any([signal, timeout.signal]) },
    async (response, { answer, isElsewhere }): Promise<Outcome> => {
      const { ok, status, headers } = response;
      if (GONE.includes(status)) return wrong(`the site answers ${answer}`);
      if (status >= SERVER_ERRORS || status === REQUEST_TIMEOUT)
        return { status: 'error', observed: `the site answers ${answer}` };
      if (!ok)
        return (
          proxyOrRateLimitError(response, answer) ?? unsettled(`the site answers ${answer}, and may be hiding the page`)
        );
      if (isElsewhere) return unsettled(`${answer}, which could be a login page or a stand-in for a missing one`);
      if (!needsText) return REAL;
      const { text } = await readPage(response, undefined, () => false, MAX_PAGE_BYTES);
      content.anchors = writtenAnchorsOf(text);
      content.lines = linesOf(headers.get('content-type')?.includes('html') ? shownHtml(text) : text);
      return REAL;
    },
  ).finally(() => clearTimeout(timer));
  if (isUnfollowed) return unsettled(found.observed);
  return isOutage ? { ...found, status: 'error' } : { ...found, ...content };
}
