// Says when the sandbox caused a failure, since the program that failed cannot know. The output is the agent's to
// choose, so it only raises a suspicion. That is confirmed if what the program missed is really there outside.
import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import { isWithin } from '../workspace/workspace.ts';
import { type Endpoint, NEVER_ALLOWED_REASONS } from './destinations.ts';
import { type Mount, mountAt } from './mounts.ts';

/** Earlier lines of a command's output are warnings more often than the cause of its failure. */
const [LINES_READ, LENGTH_READ] = [40, 4000];
const PATHS = /(?<=^|[\s'"‘(=])\/[\w.@+-]+(?:\/[\w.@+-]+)+/g;
const HOSTS = /\b[a-z\d-]+(?:\.[a-z\d-]+)+\b/gi;
const MADE_UP_HOST = /\.(invalid|test|example|localhost)$|(^|\.)example\.(com|org|net)$|^127\./i;

const ADVICE = 'an operator can add the path or host:port to COUNTERSIGN_SANDBOX_ALLOW, and restart the worker.';

export interface Suspicion {
  hint: string;
  /** The sandbox accounts for every failure. */
  isConfirmed: boolean;
}

/** Is given a command's output, and the texts of its failed tests, if it has any. */
export type Suspect = (output: string, failures: string[], mayQuote?: boolean) => Suspicion | undefined;

interface Walls {
  mounts: Mount[];
  home: string;
  /** Countersign's own files, and the folder that a checkout was made from. No honest command needs them. */
  forbidden: string[];
  registries: Endpoint[];
  /** The destinations that the proxy has refused, each with its reason. */
  refused: Set<string>;
}

interface Symptom {
  pattern: RegExp;
  cause: string;
  /** Whether a line with the pattern is about the sandbox at all. */
  applies?(line: string): boolean;
  confirms(line: string): boolean;
}

export function suspectFor(walls: Walls): Suspect {
  return (output, failures, mayQuote = true) => {
    const refusals = [...walls.refused];
    const isNeverNeeded = refusals.some((text) =>
      NEVER_ALLOWED_REASONS.some((reason) => text.endsWith(`is ${reason}`)),
    );
    const symptoms = symptomsOf(walls, mayQuote);
    const ending = output.slice(-LENGTH_READ).split('\n').slice(-LINES_READ).join('\n');
    const linesWith = (text: string, { pattern, applies }: Symptom): string[] =>
      text.split('\n').filter((line) => line.length < LENGTH_READ && pattern.test(line) && (applies?.(line) ?? true));
    const texts = failures.length > 0 ? failures.map((text) => text.trim() || ending) : [ending];
    const confirmedIn = (text: string): Symptom | undefined =>
      symptoms.find((symptom) => linesWith(text, symptom).some(symptom.confirms));

    const confirmed = !isNeverNeeded && texts.every(confirmedIn) && confirmedIn(texts[0] ?? '');
    if (confirmed) return { hint: `The sandbox ${confirmed.cause}, so ${ADVICE}`, isConfirmed: true };
    const everything = [ending, ...texts].join('\n');
    const seen = refusals.length > 0 ? symptoms[0] : symptoms.find((one) => linesWith(everything, one).length > 0);
    const advice = isNeverNeeded ? '' : ` If that is the cause, ${ADVICE}`;
    return seen && { hint: `The sandbox ${seen.cause}.${advice}`, isConfirmed: false };
  };
}

/** An error passes nothing, so an agent that provokes one gains only an operator's attention. */
export function withSuspicion<Found extends Finding>(finding: Found, suspicion: Suspicion | undefined): Found {
  if (!suspicion) return finding;
  const observed = `${finding.observed}\n${suspicion.hint}`;
  return { ...finding, observed, ...(suspicion.isConfirmed && { status: 'error', lasting: true }) };
}

function symptomsOf({ mounts, home, forbidden, registries, refused }: Walls, mayQuote: boolean): Symptom[] {
  const [refusal = ''] = refused;
  const pathsIn = (line: string): string[] => (line.match(PATHS) ?? []).filter((path) => !/^\/(dev|proc)\//.test(path));
  const accessTo = (path: string): Mount['access'] | undefined => mountAt(mounts, path)?.access;
  const isFair = (path: string): boolean => path !== home && !forbidden.some((folder) => isWithin(folder, path));
  const hiddenIn = (line: string): string[] => pathsIn(line).filter((path) => (accessTo(path) ?? 'none') === 'none');
  const ports = listeningPorts();
  const namesServer = (text: string): boolean =>
    [...text.matchAll(/(?::|port[ =]?|', )(\d{2,5})\b/g)].some(([, port]) => ports.has(Number(port)));

  return [
    {
      pattern: /\b403\b|sandbox refused|proxy|tunnel/i,
      cause: mayQuote ? `refused ${excerpt(refusal, 150)}` : 'refused a connection',
      applies: () => refusal !== '',
      confirms: () => [...refused].some((text) => !text.endsWith('on this machine') || namesServer(text)),
    },
    {
      pattern: /Read-only file system|EROFS|Operation not permitted/i,
      cause: 'lets a command change neither .git nor files outside its workspace',
      confirms: (line) =>
        /\.git\//.test(line) ||
        pathsIn(line).some((path) => accessTo(path) !== 'write' && isFair(path) && isWritable(path)),
    },
    {
      pattern: /ECONNREFUSED|Connection refused|Failed to connect/i,
      cause: "closes this machine's ports",
      confirms: namesServer,
    },
    {
      pattern:
        /Network is unreachable|ENETUNREACH|Could not resolve host|EAI_AGAIN|failure in name resolution|UnknownHostException/i,
      cause: 'reaches other machines only by an HTTP proxy',
      confirms: (line) => (line.match(HOSTS) ?? []).some((host) => !MADE_UP_HOST.test(host)),
    },
    {
      pattern: /\bE401\b|ENEEDAUTH|401 (Unauthorized|Client Error)/i,
      cause: "leaves out the package managers' credentials",
      confirms: (line) => /\bcode (E401|ENEEDAUTH)/.test(line) || registries.some(({ host }) => line.includes(host)),
    },
    {
      pattern:
        /No such file|ENOENT|not found|does(n't| not) exist|nonexistent|cannot (open|create)|Permission denied|EACCES/i,
      cause: 'hides most files outside the workspace',
      applies: (line) => hiddenIn(line).length > 0,
      confirms: (line) =>
        hiddenIn(line)
          .map((path) => (/cannot (create|touch)|mkdir/.test(line) ? dirname(path) : path))
          .some((path) => isFair(path) && existsSync(path)),
    },
  ];
}

/** Whether the worker itself could write or create the file. */
function isWritable(path: string): boolean {
  try {
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** From Linux's tables, where the state 0A is "listening". Seatbelt closes no port of this machine. */
function listeningPorts(): Set<number> {
  const tables = ['/proc/net/tcp', '/proc/net/tcp6'].filter(existsSync).map((path) => readFileSync(path, 'utf8'));
  const ports = tables.join('').matchAll(/:([\dA-F]{4}) [\dA-F]+:0000 0A /g);
  return new Set([...ports].map(([, port = '']) => Number.parseInt(port, 16)));
}
