// Says when the sandbox is the likely cause of a failure, since the program that failed cannot know.
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import { NEVER_ALLOWED_REASONS } from './destinations.ts';
import { type Mount, mountAt } from './mounts.ts';

const NO_ACCESS = /Read-only file system|EROFS|Operation not permitted/i;
const NO_CONNECTION =
  /Network is unreachable|ENETUNREACH|ECONNREFUSED|Connection refused|Failed to connect|Could not resolve host|EAI_AGAIN|failure in name resolution|UnknownHostException/i;
const NO_CREDENTIALS = /\bE401\b|ENEEDAUTH|401 (Unauthorized|Client Error)/i;
const MISSING_FILE =
  /No such file|ENOENT|not found|does(n't| not) exist|cannot (open|create)|Permission denied|EACCES/i;
const PATHS = /(?<=^|[\s'"(=])\/[\w.@+-]+(?:\/[\w.@+-]+)+/g;

const ADVICE =
  'If that is the cause, an operator can add the path or host:port to COUNTERSIGN_SANDBOX_ALLOW, and restart the worker.';

/** Given what a command printed, says what it may have run into. */
export type Hint = (output: string, options?: { mayQuote: boolean }) => string | undefined;

export function hintFor(mounts: Mount[], refused: Set<string>): Hint {
  const isOutside = (path: string): boolean =>
    (mountAt(mounts, path)?.access ?? 'none') === 'none' && !/^\/(dev|proc)\//.test(path);
  const missesFile = (line: string): boolean => MISSING_FILE.test(line) && (line.match(PATHS) ?? []).some(isOutside);

  function causeOf(output: string, mayQuote: boolean): string | undefined {
    const [refusal] = refused;
    if (refusal) return mayQuote ? `refused ${excerpt(refusal, 150)}` : 'refused a connection';
    if (NO_ACCESS.test(output)) return 'lets a command change neither .git nor files outside its workspace';
    if (NO_CONNECTION.test(output))
      return "closes this machine's ports, and reaches other machines only by an HTTP proxy";
    if (NO_CREDENTIALS.test(output)) return "leaves out the package managers' credentials";
    return output.split('\n').some(missesFile) ? 'hides most files outside the workspace' : undefined;
  }

  return (output, { mayQuote } = { mayQuote: true }) => {
    const cause = causeOf(output, mayQuote);
    const isNeverNeeded = [...refused].some((refusal) =>
      NEVER_ALLOWED_REASONS.some((reason) => refusal.endsWith(`is ${reason}`)),
    );
    return cause && `The sandbox ${cause}.${isNeverNeeded ? '' : ` ${ADVICE}`}`;
  };
}

export function withHint<Found extends Finding>(finding: Found, hint: string | undefined): Found {
  if (!hint || finding.status === 'pass') return finding;
  return { ...finding, observed: `${finding.observed}\n${hint}` };
}
