import { relative, resolve } from 'node:path/posix';
import { messageOf, refuse } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { plainName, type Renames } from './columns.ts';
import { isObject, parseWholeJson } from './tables.ts';

const MAX_NAME_LENGTH = 200;

/** Reads a list, one criterion, or `{criteria: [...]}`. `descriptions` are those not used as a name or a prompt. */
export function readCriteria(json: string, renames: Renames): { criteria: unknown[]; descriptions: unknown[] } {
  let value: unknown;
  try {
    value = parseWholeJson(json);
    // Double-encoded: a JSON column that holds a string of JSON.
    if (typeof value === 'string') value = parseWholeJson(value);
  } catch (error) {
    refuse('invalid', `acceptance_criteria: is not JSON (${messageOf(error)})`);
  }
  if (isObject(value) && Object.keys(value).every((key) => key === 'criteria')) value = value.criteria ?? [];

  const descriptions: unknown[] = [];
  const criteria = [value].flat().map((given) => {
    if (!isObject(given)) return given;
    const { description, ...criterion } = applyRenames(given, renames);
    if (typeof description === 'string' && description.trim() !== '') {
      const takesPrompt = BUILT_IN.definitions.get(String(criterion.type))?.fields.prompt;
      if (takesPrompt && criterion.prompt === undefined) criterion.prompt = description;
      else criterion.name ??= excerpt(description, MAX_NAME_LENGTH);
    }
    if (description && ![criterion.name, criterion.prompt].includes(description)) descriptions.push(description);
    return criterion;
  });
  return { criteria, descriptions };
}

function applyRenames(
  criterion: Record<string, unknown>,
  { criterionKeys, criterionTypes }: Renames,
): Record<string, unknown> {
  const entries = Object.entries(criterion).filter(([, given]) => given !== null);
  const renamed = Object.fromEntries(
    entries.map(([key, given]) => [criterionKeys.get(plainName(key)) ?? plainName(key), given]),
  );
  if (Object.keys(renamed).length < entries.length)
    refuse('invalid', 'acceptance_criteria: two keys of a criterion have the same meaning');
  for (const key of ['min', 'max', 'min_bytes']) {
    if (/^-?\d+(\.\d{1,2})?$/.test(String(renamed[key]))) renamed[key] = Number(renamed[key]);
  }
  const type = typeof renamed.type === 'string' && plainName(renamed.type);
  return type ? { ...renamed, type: criterionTypes.get(type) ?? type } : renamed;
}

/** A pattern with a backspace in place of a word boundary finds nothing, so `no_error` would pass everything. */
export function refuseBackspaces(criteria: unknown[]): void {
  JSON.stringify(criteria, (key, value) => {
    if (typeof value === 'string' && value.includes('\b'))
      refuse('invalid', `acceptance_criteria: ${key}: in JSON "\\b" is a backspace. Write "\\\\b"`);
    return value;
  });
}

/**
 * Makes the absolute paths in a row's criteria relative. Such a row gets that folder as its workspace, so that a wrong
 * `root` gives an `error`, and never a verdict on another file of the same name.
 */
export function withRelativePaths<
  Row extends { workspace?: string | null | undefined; acceptance_criteria: unknown[] },
>(row: Row, root: string): Row {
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
    // A plug-in's `path` need not be a file path.
    if (!isObject(given) || !BUILT_IN.definitions.has(String(given.type))) return given;
    const criterion = { ...given };
    for (const key of ['path', 'paths', 'glob', 'cwd']) if (key in given) criterion[key] = below(workspace, given[key]);
    if ('report' in given) criterion.report = below(resolve(workspace, String(criterion.cwd ?? '.')), given.report);
    if (isObject(given.evidence) && 'files' in given.evidence)
      criterion.evidence = { ...given.evidence, files: below(workspace, given.evidence.files) };
    return criterion;
  });
  return found ? { ...row, workspace, acceptance_criteria } : row;
}
