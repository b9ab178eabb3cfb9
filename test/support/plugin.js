// Types of criterion for tests of plug-ins. Their names are chosen to look like what they are not.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ask, defineCriterion, isFinding, passIf, z } from 'countersign/criteria';

const MISBEHAVIOURS = {
  throws() {
    throw new Error('out of luck');
  },
  'never answers': () => new Promise(() => {}),
  'loops for ever'() {
    for (;;);
  },
  'throws later': () => new Promise(() => setTimeout(MISBEHAVIOURS.throws)),
  exits: () => process.exit(0),
  'returns true': () => true,
  'returns nothing': () => undefined,
  'passes and asks': () => ({ status: 'pass', observed: 'it', question: 'Is it?' }),
  'asks nothing': () => ask(' ', 'it'),
  skips: () => ({ status: 'skipped', observed: 'it cannot tell' }),
};

export default [
  defineCriterion({
    type: 'text_unchanged',
    fields: { path: z.string(), run: z.string().optional(), fresh: z.boolean().optional() },
    expects: ({ path }) => `a result that names ${path}`,
    traits: () => ({ reads_only_result: true }),
    check: ({ path }, { result }) => passIf(result.includes(path), result),
  }),
  defineCriterion({
    type: 'table_grows',
    fields: { table: z.string(), by: z.int().default(1) },
    expects: ({ by }) => `${by} more rows`,
    detailField: 'table',
    traits: () => ({ baseline: ['table'] }),
    async validate({ table, by }, { planQuery }) {
      if (by < 1) return [{ field: 'by', error: 'has to be above 0' }];
      return 'problem' in (await planQuery({ sql: `table ${table}` })) ? [{ warning: 'no such table yet' }] : [];
    },
    async check({ table, by }, { query }, before) {
      const answer = await query({ sql: `select count(*) from ${table}`, rows: 1 });
      if (isFinding(answer)) return answer;
      const rows = Number(answer.rows[0][0]);
      return { ...passIf(rows >= (before ?? rows) + by, `${rows} rows`), snapshot: rows };
    },
  }),
  defineCriterion({
    type: 'note',
    fields: {},
    expects: () => 'a note',
    traits: () => ({ needs_workspace: true }),
    check: async (_, { workspace }) => passIf(true, await readFile(join(await workspace(), 'note'), 'utf8')),
  }),
  defineCriterion({
    type: 'echo',
    fields: { path: z.string(), text: z.string() },
    placeholders: { path: 'path' },
    expects: ({ path }) => path,
    check: ({ path, text }, { placeholders }) => passIf(true, `${path} ${text} ${placeholders.params.team}`),
  }),
  defineCriterion({
    type: 'polite',
    fields: { settled: z.boolean().optional() },
    expects: () => 'polite words',
    traits: () => ({ waits_for_person: true, judge: { files: [] } }),
    check: () => ({ status: 'skipped', observed: 'waits for the judge' }),
    askJudge: async ({ settled }) =>
      settled
        ? { ...passIf(false, 'rude'), evidence: { output: 'the words' } }
        : { rubric: 'It is polite.', evidence: [] },
  }),
  // The note says "right" or "wrong". The check asks about any other.
  defineCriterion({
    type: 'note_is_right',
    fields: { path: z.string(), guard: z.boolean().optional() },
    expects: () => 'the right note',
    traits: ({ guard }) => ({ needs_workspace: true, is_guard: guard }),
    async check({ path }, { workspace }) {
      const note = (await readFile(join(await workspace(), path), 'utf8').catch(() => 'wrong')).trim();
      if (note === 'right' || note === 'wrong') return passIf(note === 'right', `a ${note} note`);
      return { ...ask(`Is "${note}" right?`, `a note of ${note.length} characters`), evidence: { output: note } };
    },
  }),
  defineCriterion({
    type: 'faulty',
    fields: { how: z.string() },
    expects: ({ how }) => (how === 'cannot describe' ? MISBEHAVIOURS.throws() : 'the best'),
    traits: ({ how }) => (how === 'misspells a trait' ? { needs_baseline: true } : {}),
    validate: ({ how }) => (how === 'cannot validate' ? MISBEHAVIOURS.throws() : []),
    check: ({ how }) => MISBEHAVIOURS[how](),
  }),
];
