import { writeFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { scratchFolder, startProduct } from '../../support/product.ts';
import { installPrograms, speak } from './programs.ts';

const REPOSITORY = 'git init -q -b main && git config user.name test && git config user.email test@example.com';
const FAILING = {
  'psql, no table': 'psql -c "select * from documents"',
  'psql, a script': 'echo "select 1/0;" > a.sql; psql -v ON_ERROR_STOP=1 -f a.sql',
  'psql, no database': 'psql absent',
  'psql, no server': 'psql -h "$PWD"',
  'psql, no file': 'psql -f absent.sql',
  'the log of Postgres': 'psql -c selec 2> /dev/null; tail -n 2 ../server.log; exit 1',
  'pg_dump, no table': 'pg_dump -t absent',
  'bash, no command': 'backfill',
  'bash, no command in a script': 'echo backfill > job.sh; bash job.sh',
  'bash, no file': './absent.sh',
  'bash, no folder': 'cd absent',
  'bash, a folder': 'mkdir jobs; ./jobs',
  'bash, no permission': 'touch job.sh; ./job.sh',
  'bash, no interpreter': 'echo "#!/absent" > job.sh; chmod +x job.sh; ./job.sh',
  'bash, syntax': 'if then',
  'bash, an open quote': 'echo "a',
  'bash, no variable': 'set -u; echo $TARGET',
  'bash, division': 'echo $((1/0))',
  'bash, a crash': `ulimit -c 0; sh -c 'kill -SEGV $$'; exit`,
  'cat, no file': 'cat absent',
  'cat, a folder': 'mkdir jobs; cat jobs',
  'cp, no file': 'cp export.csv copy.csv',
  'cp, a full disk': 'echo a > a; cp a /dev/full',
  'ls, not a folder': 'touch a; ls a/b',
  'ls, a loop of links': 'ln -s a a; ls a/b',
  'mkdir, a folder twice': 'mkdir jobs jobs',
  'rmdir, a full folder': 'mkdir -p jobs/a; rmdir jobs',
  'git, no repository': 'git status',
  'git, no branch': `${REPOSITORY} && git checkout absent`,
  'git, no revision': `${REPOSITORY} && git log absent`,
  'git, nothing to push': `${REPOSITORY} && git init -q --bare -b main remote && git push remote main`,
};
const SUCCEEDING = {
  'psql, a notice': 'psql -c "drop table if exists documents" -c "select 0 as erreur, 0 as fehler"',
  'psql, a warning': 'psql -c commit',
  'cp, verbose': 'touch a; cp -v a b',
  'bash, help': 'help exit',
  'git, a commit': `${REPOSITORY} && touch a && git status && git add a && git commit -m "Fix the error handling"`,
};
const CASES = [
  ...Object.entries(FAILING).map(([name, script]) => ({ name, script, status: 'fail' })),
  ...Object.entries(SUCCEEDING).map(([name, script]) => ({ name, script, status: 'pass' })),
];
/** One word of each program, which shows that it does not fall back to English. */
const LOCALES = {
  en_US: ['does not exist', 'command not found', 'not a git repository', 'cannot stat'],
  fr_FR: ["n'existe pas", 'commande introuvable', 'dépôt git', "impossible d'évaluer"],
  de_DE: ['existiert nicht', 'nicht gefunden', 'Kein Git-Repository', 'nicht möglich'],
  es_ES: ['no existe', 'orden no encontrada', 'repositorio git', 'no se puede efectuar'],
};

const postgresBin = await installPrograms();
const { look } = await startProduct();
const messages = [];

for (const [locale, words] of Object.entries(LOCALES)) {
  const { run, stop } = await speak(locale, await scratchFolder(), postgresBin);
  afterAll(stop);

  describe(locale, () => {
    test('the programs speak the language', async () => {
      const { output } = await run('psql -c "table absent"; backfill; git status; cp absent a');
      for (const word of words) expect(output).toContain(word);
    });

    test.each(CASES)('$name: no_error gives $status', async ({ name, script, status }) => {
      const { exitCode, output } = await run(script);
      messages.push({ language: locale.slice(0, 2), name, status, output });
      expect(exitCode === 0, output).toBe(status === 'pass');
      expect((await look({ type: 'no_error' }, output)).status, output).toBe(status);
    });
  });
}

// `npm test` checks this sample, with no need of the programs.
afterAll(() => {
  if (process.env.SAVE_MESSAGES)
    writeFileSync(new URL('./messages.json', import.meta.url), `${JSON.stringify(messages, null, 2)}\n`);
});
