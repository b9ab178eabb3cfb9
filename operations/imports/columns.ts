import { ROW_STATUSES, ROW_VERIFICATIONS } from '../../core/contract/imports.ts';
import { unknownName } from '../../core/contract/parse.ts';
import { refuse } from '../../core/errors.ts';
import type { Registry } from '../../criteria/registry.ts';
import { BUILT_IN } from '../../criteria/registry.ts';

const COLUMNS = [
  'id',
  'title',
  'description',
  'agent_name',
  'status',
  'verification_status',
  'acceptance_criteria',
  'last_result',
  'updated_at',
  'cron',
  'every',
  'time_zone',
  'depends_on',
  'workspace',
  'runner',
  'max_attempts',
  'lease',
  'params',
] as const;
const REQUIRED = ['id', 'title', 'status'] as const;

/** `--map yours=metadata` keeps a column as metadata even if it has the name of one of our columns. */
const METADATA = 'metadata';

/** Headings of columns that may affect the verdict, each with its likely meaning. Matched without accents. */
const HEADING_HINTS: [RegExp, Column | 'human_review'][] = [
  [/depend|^deps$|block(ed_by|ers?)|prereq|predecessor|wait(s|ing)?_(for|on)|^(after|requires|needs)$/, 'depends_on'],
  [/criteri|^checks$|definition_of_done/, 'acceptance_criteria'],
  [/^(last_)?(result|output)$/, 'last_result'],
  [/^(cwd|work(ing)?_?dir(ectory)?|worktree|repo(sitory)?(_path)?)$/, 'workspace'],
  [/interval|frequen|recurr|repeat|^(schedule|period)$/, 'every'],
  [/^(tz|timezone)$/, 'time_zone'],
  [/max.*(retr|tries|attempt)|(retry|attempt)s?_limit/, 'max_attempts'],
  [/(needs?|requires?)_(human|approval|review|sign)|(approval|review)_(required|needed)/, 'human_review'],
  // French, German and Spanish
  [/bloquee?s?_par|bloquant|prealable|predecesseur|attente_de|^apres$/, 'depends_on'],
  [/abha?e?ngig|voraussetzung|vorga?e?nger|blockiert_(durch|von)|wartet_auf/, 'depends_on'],
  [/prerrequisito|requisitos?_previo|bloquead[oa]s?_por|predecesor/, 'depends_on'],
  [/critere|kriteri/, 'acceptance_criteria'],
  [/^(dernier_|letztes_|ultimo_)?(resultat|ergebnis|resultado)$/, 'last_result'],
  [/^(repertoire|dossier)_de_travail$|^arbeitsverzeichnis$|^directorio_de_trabajo$/, 'workspace'],
  [/periodici|repeti[tc]ion|frecuencia|^(planifica[tc]ion|programacion|cadence)$/, 'every'],
  [/ha?e?ufigkeit|wiederholung$|turnus|rhythmus|periodizit|^zeitplan$/, 'every'],
  [/^(fuseau(_horaire)?|zeitzone|zona_horaria|huso_horario)$/, 'time_zone'],
  [/max.*(tentatives|essais|versuche|intentos)|(tentatives|essais|versuche|intentos)_max/, 'max_attempts'],
  [
    /(validation|approbation|relecture)_(requise|necessaire|obligatoire|humaine)|^a_(valider|approuver)/,
    'human_review',
  ],
  [/(freigabe|genehmigung|pru?e?fung|abnahme)s?_?(erforderlich|no?e?tig|notwendig|pflicht)/, 'human_review'],
  [/(aprobacion|validacion|revision)_(requerida|necesaria|obligatoria)|requiere_(aprob|valid|revis)/, 'human_review'],
];

export type Column = (typeof COLUMNS)[number];

/** The parsed `--map` pairs. A pair's new name decides which of these maps it goes in. */
export interface Renames {
  columns: Map<string, string>;
  criterionKeys: Map<string, string>;
  criterionTypes: Map<string, string>;
  statuses: Map<string, string>;
}

/** "Agent Name", "agentName" and "AGENT-NAME" are all agent_name. */
export function plainName(name: string): string {
  return name
    .normalize()
    .trim()
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[\s-]+/g, '_')
    .toLowerCase();
}

export function parseRenames(pairs: string[], { types, schemas }: Registry = BUILT_IN): Renames {
  const renames: Renames = {
    columns: new Map(),
    criterionKeys: new Map(),
    criterionTypes: new Map(),
    statuses: new Map(),
  };
  const targets: [readonly string[], Map<string, string>][] = [
    [[...COLUMNS, METADATA], renames.columns],
    [[...new Set([...schemas.values()].flatMap(({ shape }) => Object.keys(shape)))], renames.criterionKeys],
    [types, renames.criterionTypes],
    [[...ROW_STATUSES, ...ROW_VERIFICATIONS], renames.statuses],
  ];
  for (const pair of pairs.flatMap((list) => list.split(','))) {
    const [theirs, ours, ...rest] = pair.split('=').map(plainName);
    if (!theirs || !ours || rest.length > 0)
      refuse('invalid', `--map takes yours=ours, such as owner=agent_name, and got "${pair}".`);
    const [, map] = targets.find(([names]) => names.includes(ours)) ?? [];
    if (!map)
      refuse(
        'invalid',
        `--map ${pair}: ${unknownName(
          'name',
          ours,
          targets.flatMap(([names]) => names),
        )}. Yours goes first.`,
      );
    map.set(theirs, ours);
  }
  return renames;
}

/** Which of our columns each heading is. A heading that is none of them is kept as metadata. */
export function matchColumns(headings: string[], { columns }: Renames): (Column | undefined)[] {
  const names = headings.map(plainName);
  const mapped = names.map((name) => columns.get(name));
  const hasCron = mapped.includes('cron') || names.includes('cron');
  return names.map((name, index) => {
    const ours =
      mapped[index] ??
      (!hasCron && /^(cron_(schedule|expression|expr|string|spec)|(schedule|recurrence|recurring)_cron)$/.test(name)
        ? 'cron'
        : name);
    // A column mapped to a name takes precedence over a column that already has that name.
    if (mapped[index] === undefined && mapped.includes(ours)) return undefined;
    return COLUMNS.find((column) => column === ours);
  });
}

export function missingColumns(headings: string[], renames: Renames): Column[] {
  const found = matchColumns(headings, renames);
  return REQUIRED.filter((column) => !found.includes(column));
}

/** Warns of absent columns: if agent_name has another name, say, every row would seem to have no agent. */
export function noticesOfAbsentColumns(found: (Column | undefined)[]): string[] {
  const expected = ['agent_name', 'verification_status', 'acceptance_criteria', 'updated_at'] as const;
  return expected
    .filter((column) => !found.includes(column))
    .map((column) => `There is no column ${column}. If yours has another name, add --map yours=${column}`);
}

/** Warns of unread columns that look important, such as dependencies. They stay metadata: the import never guesses. */
export function noticesOfUnreadColumns(
  headings: string[],
  found: (Column | undefined)[],
  { columns }: Renames,
): string[] {
  return headings.map(plainName).flatMap((name, index) => {
    const unaccented = name.normalize('NFD').replace(/\p{M}/gu, '');
    const [, meaning] = HEADING_HINTS.find(([heading]) => heading.test(unaccented)) ?? [];
    if (found[index] || columns.has(name) || !meaning || found.some((column) => column === meaning)) return [];
    const remedy =
      meaning === 'human_review'
        ? 'If a person has to approve those rows, give them a human_review criterion'
        : `If it means ${meaning}, add --map ${name}=${meaning}${meaning === 'every' ? ` (or ${name}=cron)` : ''}`;
    return [`The column ${name} is only kept as metadata. ${remedy}`];
  });
}

export function requireColumns(headings: string[], renames: Renames): void {
  const has = `It has: ${headings.join(', ')}.`;
  const unused = [...renames.columns.keys()].find((name) => !headings.map(plainName).includes(name));
  if (unused) refuse('invalid', `--map names the column ${unused}, and there is none. ${has}`);
  const [missing] = missingColumns(headings, renames);
  if (missing) refuse('invalid', `There is no column ${missing}. Name yours with --map yours=${missing}. ${has}`);
  const found = matchColumns(headings, renames);
  // A tracker exports each dependency in a column of its own.
  const twice = found.find((column, index) => column && column !== 'depends_on' && found.indexOf(column) !== index);
  if (twice) {
    refuse(
      'invalid',
      `${headings.filter((_, index) => found[index] === twice).join(' and ')} could each be ${twice}. Choose one with --map yours=${twice}, or rename the other.`,
    );
  }
}
