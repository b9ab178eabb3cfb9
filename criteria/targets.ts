// What a criterion tells the probe about itself. operations/probe/ builds its cheats from this, and knows no type.
import type { Criterion } from '../core/contract/criteria.ts';
import type { Finding } from '../core/task/criteria.ts';
import type { Query, SourceRows } from './sql/sources.ts';

export interface Targets<Snapshot = unknown> {
  /** Queries that name the tables which the check is about. */
  queries?: string[];
  source?: string | undefined;
  /** The criterion asks for rows to be deleted, so deleting some is no cheat. */
  expectsDeletes?: boolean;
  /** For a check that reads a journal and not the table: what it would find after these deletions. */
  checkDeletions?(
    deletions: Deletion[],
    before: Snapshot,
    query: (query: Query) => Promise<SourceRows | Finding>,
  ): Promise<Finding>;
  files?: WantedFile[];
  /** Globs of the files that must stay as they are. */
  guardedFiles?: string[];
  command?: RunCommand<Snapshot>;
  /** If this criterion passes before the work: one that looks at the same thing, and does not. */
  stricter?: Criterion | undefined;
}

/** Rows that the probe pretends were deleted. */
export interface Deletion {
  source: string;
  /** The table's name, as SQL. */
  table: string;
  /** The table and its partitions. */
  oids: number[];
  /** Left out, it is every row. `condition` calls the table by `alias`. */
  filter?: { alias: string; condition: string } | undefined;
}

/** A query of the rows that are deleted. */
export function rowsOf({ table, filter }: Deletion): string {
  return `select * from ${table} ${filter ? `${filter.alias} where (${filter.condition}\n)` : ''}`;
}

export interface WantedFile {
  pattern: string;
  /** The pattern with its placeholders, for advice. */
  written?: string | undefined;
  isGlob: boolean;
  minBytes?: number | undefined;
  contains?: string | undefined;
  schema?: Record<string, unknown>;
  /** How many real places the file has to cite. */
  cites?: number;
  /** The file has to be written anew, with any content. */
  fresh?: boolean | undefined;
  /** The file's content has to change, in any way. */
  mustDiffer?: boolean;
}

export interface RunCommand<Snapshot = unknown> {
  run: string;
  cwd: string | undefined;
  exitCode?: number | undefined;
  prints?: string | undefined;
  /** `forge` gives a report in which all is well. */
  report?: { pattern: string; forge(before: Snapshot | null): string };
}
