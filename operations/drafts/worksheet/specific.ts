// Finds what ties a criterion to the task that it was written for: that task's id, words, dates or folder.
import type { Criterion } from '../../../core/contract/criteria.ts';
import { needsWorkspace, withoutTraits } from '../../../core/task/criteria.ts';
import { PLACEHOLDER, variableName } from '../../../core/task/placeholders.ts';
import type { Task } from '../../../core/task/task.ts';
import type { StoredCriterion } from '../../../core/task/traits.ts';
import { listSome } from '../../../core/text.ts';
import { type Declaration, mapTexts, namesNeeded, textsOf } from '../../../criteria/placeholders/uses.ts';
import type { Registry } from '../../../criteria/registry.ts';
import { isValue, wordsOf } from './likeness.ts';

/** Criteria, and the tasks that have them. */
export interface Precedent {
  criteria: StoredCriterion[];
  tasks: [Task, ...Task[]];
  /** `{{task_id}}` has been put where the criteria had their task's id. */
  idReplaced: boolean;
}

/** Fields that do not say what is looked at. */
const ABOUT_THE_CHECK = ['type', 'name', 'timeout', 'within', 'holds_for', 'drafted_by'];
/** A description may have these words too, but in a query they name nothing. */
const SQL_WORDS = new Set('select count from where not null as all any no true false exists join sum'.split(' '));
const DATE = /(?<!\d)(?:19|20)\d\d([-/_.]?)(?:0[1-9]|1[0-2])(?:\1(?:0[1-9]|[12]\d|3[01]))?(?!\d)/g;
/** A quoted text that is no interval, or a number above 1 that a column has to equal. */
const SQL_LITERAL = /interval\s*'[^']*'|('[^']*')|(?:(?<![<>!])=|\bin\s*\()\s*([2-9]|\d{2,})\b/gi;
const ID_BESIDE_WILDCARD = /(\*|%'\s*\|\|\s*)\{\{\s*task_id\s*\}\}|\{\{\s*task_id\s*\}\}(\*|\s*\|\|\s*'%)/;

export function declarationOf({ definitions }: Registry, { type }: Criterion): Declaration {
  return definitions.get(type) ?? {};
}

/** The task's criteria, with `{{task_id}}` wherever a path, a URL or a value in a query has its id. */
export function precedentOf(registry: Registry, task: Task): Precedent {
  const id = task.root_id.replaceAll('.', '\\.');
  const inName = new RegExp(`${PLACEHOLDER}|(?<![\\p{L}\\p{N}])${id}(?![\\p{L}\\p{N}])`, 'gu');
  const inQuery = new RegExp(`'[^']*'|(?<=[^<>!]=\\s*)${/^\d+$/.test(id) ? id : '(?!)'}(?![\\w.])`, 'g');
  // An id such as "report" or "mail" may be in a path for reasons of its own.
  const isPlainWord = /^[a-z]+$/i.test(id) && wordsOf(task.title).includes(id.toLowerCase());
  let idReplaced = false;
  const criteria = task.criteria.map((stored) => {
    const criterion = mapTexts(declarationOf(registry, stored), withoutTraits(stored), ({ text, kind }) => {
      if (!kind || kind === 'command' || isPlainWord) return text;
      return text.replace(kind === 'sql' ? inQuery : inName, (found) => {
        if (found !== task.root_id && found !== `'${task.root_id}'`) return found;
        idReplaced = true;
        return '{{task_id}}';
      });
    });
    return { ...criterion, traits: stored.traits };
  });
  return { criteria, tasks: [task], idReplaced };
}

/** Why the criterion may mean something else for `task`, in words that follow its name. */
export function whySpecific(
  registry: Registry,
  stored: StoredCriterion,
  precedent: Precedent,
  task: Task,
): string | undefined {
  const { tasks } = precedent;
  const [{ id }] = tasks;
  const criterion = withoutTraits(stored);
  const texts = textsOf(declarationOf(registry, criterion), criterion).filter(
    ({ field }) => !ABOUT_THE_CHECK.includes(field),
  );
  const used = texts.flatMap(namesNeeded);
  const written = texts
    .map(({ text }) => text.replace(new RegExp(`${PLACEHOLDER}|COUNTERSIGN_\\w+`, 'g'), ' '))
    .join(' ');
  const known = new Set(wordsIn(task));
  const isKnown = (text: string): boolean => wordsOf(text).every((word) => known.has(word));

  const date = written.match(DATE)?.find((found) => !wordsIn(task).join(' ').includes(wordsOf(found).join(' ')));
  if (date) return `has the date ${date} in it`;
  const foreign = foreignWords(tasks, task);
  const bounds = Object.values(criterion).filter((value) => typeof value === 'number' && Math.abs(value) > 1);
  const found = [...new Set(wordsOf(`${written} ${bounds.join(' ')}`))].filter((word) => foreign.has(word));
  if (found.length > 0) return `has ${listSome(found.map((word) => `"${word}"`))} in it, which is about ${id}`;
  const key = tasks.length === 1 && literalsOf(registry, criterion).find((text) => /\d/.test(text) && !isKnown(text));
  if (key) return `has the value ${key} in it, which may be about ${id} alone`;

  const param = used.find((name) => name.startsWith('params.') && !hasParam(task, name));
  if (param) return `needs {{${param}}}, which these tasks lack`;
  if (used.includes('date') && !isAboutItsDate(task))
    return 'uses {{date}}, which may not be the day that the title means';
  if (texts.some(({ text }) => ID_BESIDE_WILDCARD.test(text)))
    return 'has a wildcard beside the id, so task 1 would find the work of task 12';
  if (needsWorkspace(stored) && !tasks.some((other) => placeOf(other) === placeOf(task)))
    return `reads the files of ${id}, which has another workspace or runner`;
  return used.includes('task_id') ? whyIdIsAmbiguous(precedent, task) : undefined;
}

/** A name such as "report 105 exists" would mislead on another task. */
export function withFittingName(criterion: Criterion, { tasks }: Precedent, task: Task): Criterion {
  const { name, ...unnamed } = criterion;
  const foreign = foreignWords([tasks[0]], task);
  return name && wordsOf(name).some((word) => foreign.has(word)) ? unnamed : criterion;
}

/** The fixed values that a criterion's queries compare with. */
export function literalsOf(registry: Registry, criterion: Criterion): string[] {
  return textsOf(declarationOf(registry, criterion), criterion)
    .flatMap(({ text, kind }) => (kind === 'sql' ? [...text.matchAll(SQL_LITERAL)] : []))
    .flatMap(([, quoted, number]) => quoted ?? number ?? [])
    .filter((literal) => !literal.includes('{{') && wordsOf(literal).length > 0);
}

function wordsIn({ title, description, params }: Task): string[] {
  return wordsOf([title, description, ...Object.values(params)].join(' '));
}

/** The words that all of `others` have and `task` lacks. A word that one of them lacks too cannot matter to their criteria. */
function foreignWords(others: Task[], task: Task): Set<string> {
  const known = new Set([...wordsIn(task), ...SQL_WORDS]);
  const values = wordsOf(task.title).filter(isValue);
  const [first = [], ...rest] = others.map((other) => [
    ...[...wordsIn(other), ...wordsOf(other.root_id).filter((word) => !/^[01]$/.test(word))].filter(
      (word) => !known.has(word),
    ),
    // "Move 3 to 5" and "Move 5 to 3" have the same words.
    ...wordsOf(other.title)
      .filter(isValue)
      .filter((value, index) => value !== values[index]),
  ]);
  return new Set(first.filter((word) => rest.every((words) => words.includes(word))));
}

function whyIdIsAmbiguous({ tasks, idReplaced }: Precedent, task: Task): string | undefined {
  if (!idReplaced) return undefined;
  const [{ id, root_id }] = tasks;
  const titleHasId = (one: Task): boolean =>
    ` ${wordsOf(one.title).join(' ')} `.includes(` ${wordsOf(one.root_id).join(' ')} `);
  if (tasks.every(titleHasId)) {
    return titleHasId(task)
      ? undefined
      : `had ${root_id} in it, which may be the id of ${id} or the value in its title`;
  }
  const mayBeChance = tasks.length === 1 && /^\d+$/.test(root_id);
  return mayBeChance ? `had ${root_id} in it, which may be the id of ${id} only by chance` : undefined;
}

/** A command names a param by its variable, which has no case. */
function hasParam({ params }: Task, name: string): boolean {
  return Object.keys(params).some((key) => variableName(`params.${key}`) === variableName(name));
}

/** `{{date}}` is the day of creation, or of an imported row's last update. A title may mean another day. */
function isAboutItsDate(task: Task): boolean {
  return task.title.includes(task.date) || !wordsOf(task.title).some(isValue);
}

function placeOf({ runner, workspace, workspace_from_claim }: Task): string {
  return JSON.stringify([runner, workspace_from_claim ? null : workspace]);
}
