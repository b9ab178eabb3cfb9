// Says when the sandbox is the likely cause of a failure, since the program that failed cannot know.
import { LIMITS } from '../../core/limits.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt, listSome } from '../../core/text.ts';
import { type Mount, mountAt } from './mounts.ts';

const NO_ACCESS = /Read-only file system|EROFS|Operation not permitted/i;
const NO_CONNECTION =
  /Network is unreachable|ENETUNREACH|ECONNREFUSED|Connection refused|Failed to connect|Could not resolve host|EAI_AGAIN|failure in name resolution|UnknownHostException/i;
const NO_CREDENTIALS = /\bE401\b|ENEEDAUTH|401 (Unauthorized|Client Error)/i;
const MISSING_FILE =
  /No such file|ENOENT|not found|does(n't| not) exist|cannot (open|create)|Permission denied|EACCES/i;
const PATHS = /(?<=^|[\s'"(=])\/[\w.@+-]+(?:\/[\w.@+-]+)+/g;

/** Given what a command printed, says what it may have run into. */
export type Hint = (output: string, options?: { mayQuote: boolean }) => string | undefined;

export function hintFor(mounts: Mount[], refused: Set<string>): Hint {
  const isOutside = (path: string): boolean =>
    (mountAt(mounts, path)?.access ?? 'none') === 'none' && !/^\/(dev|proc)\//.test(path);
  const missesFile = (line: string): boolean => MISSING_FILE.test(line) && (line.match(PATHS) ?? []).some(isOutside);

  function causeOf(output: string, mayQuote: boolean): string | undefined {
    if (refused.size > 0) return `refused ${mayQuote ? listSome([...refused], 1) : 'a connection'}`;
    if (NO_ACCESS.test(output)) return 'lets a command write only its workspace';
    if (NO_CONNECTION.test(output)) return "keeps a command from this machine's ports, and from others' without HTTP";
    if (NO_CREDENTIALS.test(output)) return "leaves out the package managers' credentials";
    return output.split('\n').some(missesFile) ? 'hides most files outside the workspace' : undefined;
  }

  return (output, { mayQuote } = { mayQuote: true }) => {
    const cause = causeOf(output, mayQuote);
    return cause && `The sandbox ${cause}. If that is the cause, an operator can set COUNTERSIGN_SANDBOX_ALLOW.`;
  };
}

/** Shortens what was observed, so that the hint is not what gets cut. */
export function withHint<Found extends Finding>(finding: Found, hint: string | undefined): Found {
  if (!hint || finding.status === 'pass') return finding;
  return { ...finding, observed: `${excerpt(finding.observed, LIMITS.observedLength - hint.length - 3)} (${hint})` };
}
