import { relative, resolve } from 'node:path/posix';
import { refuse } from '../../core/errors.ts';
import type { Row } from '../../operations/imports/rows.ts';
import { isObject } from '../../operations/imports/tables.ts';

/**
 * Makes the absolute paths in a row's criteria relative. Such a row gets that folder as its workspace, so that a wrong
 * `root` gives an `error`, and never a verdict on another file of the same name.
 */
export function withRelativePaths(row: Row, root: string): Row {
  const workspace = resolve(root, row.workspace ?? '.');
  let found = false;
  const below = (folder: string, given: unknown): unknown => {
    if (Array.isArray(given)) return given.map((item) => below(folder, item));
    const [, negation, path] = (typeof given === 'string' && /^(!?)(\/.*)$/s.exec(given)) || [];
    if (path === undefined) return given;
    const inside = relative(folder, path) || '.';
    if (inside.split('/')[0] === '..') {
      const remedy = folder === root ? ". Name the worker's root with --workspace" : '';
      refuse('invalid', `acceptance_criteria: ${path} lies outside ${folder}${remedy}`);
    }
    found = true;
    return negation + inside;
  };

  const acceptance_criteria = row.acceptance_criteria.map((given) => {
    if (!isObject(given)) return given;
    const criterion = { ...given };
    for (const key of ['path', 'paths', 'cwd']) if (key in given) criterion[key] = below(workspace, given[key]);
    if ('report' in given) criterion.report = below(resolve(workspace, String(criterion.cwd ?? '.')), given.report);
    if (isObject(given.evidence) && 'files' in given.evidence)
      criterion.evidence = { ...given.evidence, files: below(workspace, given.evidence.files) };
    return criterion;
  });
  return found ? { ...row, workspace, acceptance_criteria } : row;
}
