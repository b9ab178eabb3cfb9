import pMap from 'p-map';
import { z } from 'zod';
import { relativePath } from '../../core/contract/values.ts';
import { groupBy } from '../../core/groups.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { placeholderValue, WHOLE_RESULT } from '../../core/task/placeholders.ts';
import { count, excerpt, listSome, printable } from '../../core/text.ts';
import { ask, type CheckContext, defineCriterion, type FieldsOf, isFinding, NO_RESULT, passIf } from '../define.ts';
import { type Citation, proseOf, type Quote, readCitations } from './citations.ts';
import { type CitedFiles, openCitedFiles } from './cited-files.ts';
import { type Lookup, openSources, type Report, type Status } from './sources.ts';

const MAX_REFERENCES = 1000;
/** Parsing blocks the worker, for up to a second for each million. */
const MAX_CHARACTERS = 2_000_000;
const CONCURRENT_LOOKUPS = 4;
const PROBLEMS_SHOWN = 20;

const FORMS =
  'Cite with a Markdown link, or with `path:line`, `path:line-line` or a full commit id in a code span. Cite no file ' +
  'outside the workspace. A block quote or code block after a paragraph with a reference has to be found at that place ' +
  '("..." leaves words out), so give other code a paragraph of its own';

const fields = {
  path: relativePath.optional(),
  min: z
    .int()
    .refine((min) => min >= 0 && min <= MAX_REFERENCES, `needs a number from 0 to ${MAX_REFERENCES}`)
    .optional(),
};
type Fields = FieldsOf<typeof fields>;

export const references = defineCriterion({
  type: 'references',
  fields,
  expects: ({ path, min = 1 }) =>
    `${path === undefined ? 'a result' : `a file ${excerpt(path, 200)}`} whose references are all real` +
    `${min > 0 ? `, with at least ${min === 1 ? 'one' : `${min} different ones`}` : ''}. ${FORMS}`,
  placeholders: { path: 'path' },
  defaultTimeout: '2m',
  traits: ({ path }) => ({
    needs_workspace: true,
    uses_network: true,
    placeholders: path === undefined ? [WHOLE_RESULT] : undefined,
  }),
  check,
  targets: ({ path, min = 1 }) =>
    path === undefined
      ? {}
      : { files: [{ pattern: path, isGlob: false, cites: min }], stricter: { type: 'file_exists', path, fresh: true } },
});

type Checked = Lookup & { citation: Citation };

async function check({ path, min = 1 }: Fields, context: CheckContext): Promise<Finding> {
  const files = await openCitedFiles(context);
  if (isFinding(files)) return files;
  const report = await readReport(path, files, context);
  if (isFinding(report)) return report;
  const citations = readCitations(proseOf(report.text));
  if (citations.length > MAX_REFERENCES) {
    return passIf(false, `${citations.length} references, and the limit is ${MAX_REFERENCES}; cite fewer`);
  }
  const lookUp = openSources(report, files, citations, context);
  const found = await pMap(
    citations,
    async (citation): Promise<Checked[]> => {
      const lookup = await lookUp(citation);
      return lookup ? [{ ...lookup, citation }] : [];
    },
    { concurrency: CONCURRENT_LOOKUPS, signal: context.signal },
  );
  return conclude(withQuotes(found.flat()), min, report, context);
}

async function readReport(
  path: string | undefined,
  files: CitedFiles,
  context: CheckContext,
): Promise<Report | Finding> {
  if (path === undefined) {
    const text = placeholderValue(WHOLE_RESULT, context.placeholders);
    return typeof text === 'string' ? { text, path } : NO_RESULT;
  }
  const [file] = await files.find({ path, isLink: true, isFile: 'yes' });
  if (!file || file.isFolder) return passIf(false, `no such file in the ${context.checkout ? 'commit' : 'workspace'}`);
  const text = (await files.readLines(file))?.join('\n');
  if (text !== undefined && text.length <= MAX_CHARACTERS) return { text, path: file.path };
  return passIf(false, `it is no text, or is over ${MAX_CHARACTERS} characters, which is the limit`);
}

/** A quote may be from any reference of its paragraph. If it is from none, the last gets the blame. */
function withQuotes(checked: Checked[]): Checked[] {
  const quotes = new Set(checked.flatMap(({ citation }) => citation.quote ?? []));
  const found = new Set<Quote | undefined>();
  const blamed = new Map<Checked, Status>();
  for (const quote of quotes) {
    // Every quote can be found in the text itself.
    const cited = checked.filter(({ citation, source }) => citation.quote === quote && source !== undefined);
    // A link to a whole file does not excuse the wrong lines of that file.
    const parts = cited.filter(
      ({ part, source }) => part || !cited.some((other) => other.part && other.source === source),
    );
    const candidates = parts.filter(({ quoted, status }) => quoted && status !== 'fail');
    const last = candidates.at(-1);
    if (candidates.some(({ status, quoted }) => status === 'pass' && quoted?.status === 'pass')) found.add(quote);
    else if (last?.quoted && last.status === 'pass') {
      const isSure = quote.isRightAfter && last === parts.at(-1) && candidates.every(({ status }) => status === 'pass');
      blamed.set(last, isSure ? last.quoted : { ...last.quoted, status: 'skipped' });
    }
  }
  // The references in a true quote are those of its source.
  return checked
    .filter(({ citation }) => !found.has(citation.partOf))
    .map((item) => ({ ...item, ...blamed.get(item) }));
}

/** A whole file adds nothing to a part of that file. */
function countDifferent(checked: Checked[]): number {
  const counted = checked.filter(({ source, citation }) => source && !citation.isLabel);
  const sources = groupBy(counted, ({ source }) => source);
  return sources.reduce((sum, alike) => sum + (new Set(alike.flatMap(({ part }) => part || [])).size || 1), 0);
}

function conclude(checked: Checked[], min: number, report: Report, { mask }: CheckContext): Finding {
  const having = (wanted: Status['status']): Checked[] => checked.filter(({ status }) => status === wanted);
  const [failed, broken, open] = [having('fail'), having('error'), having('skipped')];
  const nameOf = ({ citation }: Checked): string => excerpt(printable(mask(citation.written)), 200);
  const describe = (item: Checked): string =>
    `${report.path && item.citation.line ? `line ${item.citation.line}: ` : ''}${nameOf(item)}: ${item.observed}`;
  const different = countDifferent(checked.filter(({ status }) => status !== 'fail'));
  const isShort = different + failed.length < min;
  const problems = [...failed, ...broken, ...open];
  if (problems.length === 0 && !isShort) return passIf(true, `${count(different, 'different reference')}, all real`);

  const lines = [...new Set(problems.map(describe))];
  const observed = [
    ...lines.slice(0, PROBLEMS_SHOWN),
    ...(lines.length > PROBLEMS_SHOWN ? [`and ${lines.length - PROBLEMS_SHOWN} more, which the evidence lists`] : []),
    ...(isShort
      ? [`${count(different, 'different reference')} of the ${min} needed; one to the text itself does not count`]
      : []),
  ].join('\n');
  const { path } = report;
  const places = path === undefined ? [] : problems.map(({ citation: { line } }) => ({ path, line }));
  const evidence = { output: lines.join('\n'), places };
  if (failed.length > 0 || isShort) return { ...passIf(false, `${observed}\nCite only what you have seen.`), evidence };
  if (broken.length > 0) {
    const retry_after_ms = Math.max(...broken.map(({ retry_after_ms = 0 }) => retry_after_ms));
    return { status: 'error', observed, evidence, ...(retry_after_ms > 0 && { retry_after_ms }) };
  }
  const names = listSome([...new Set(open.map(nameOf))], 5);
  return { ...ask(`Are these references real, and is any quote of them true: ${names}?`, observed), evidence };
}
