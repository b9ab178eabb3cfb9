// What `init` needs to know about a test runner. Each file beside this one recognises one kind of project.

export const RUNNERS = ['vitest', 'jest', 'node', 'pytest', 'go', 'cargo', 'maven'] as const;
export type Runner = (typeof RUNNERS)[number];

/** Where a set-up installs programs that the project does not list. */
export const TOOLS = '.countersign-tools';

/** The project as HEAD has it, since the checks see nothing else. Paths start at the project's folder. */
export interface CommittedFiles {
  paths: string[];
  has(path: string): boolean;
  /** Empty if there is no such file. */
  read(path: string): string;
}

export interface Recipe {
  runner: Runner;
  /** Commands that prepare a fresh checkout. */
  setup: string[];
  run: string;
  report: string;
  /** A command for tests that the report leaves out. */
  otherTests?: { name: string; run: string } | undefined;
  /** Globs of tests, with their helpers and data. They need not match a file. */
  tests: string[];
  /** Globs of the files that decide how the tests run, or would if they were added. */
  settings: string[];
  /** What the commands write, as lines of a .gitignore. */
  output: string[];
  /** What the user should know about the limits of these checks. */
  notes?: string[];
}
