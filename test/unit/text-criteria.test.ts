import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { describe, expect, test } from 'vitest';
import { noError } from '../../criteria/text/no-error.ts';
import { compilePattern, patternWarning } from '../../criteria/text/patterns.ts';
import { resultContains } from '../../criteria/text/result-contains.ts';

const SAVED = JSON.parse(readFileSync(new URL('../compat/locales/messages.json', import.meta.url), 'utf8'));

/** Both types have to agree: what one finds, the other must not miss. */
async function isFound(criterion, result) {
  const [contains, lacks] = [
    await resultContains.check(criterion, { result }),
    await noError.check(criterion, { result }),
  ];
  expect([contains.status, lacks.status].sort()).toEqual(['fail', 'pass']);
  return contains.status === 'pass';
}

describe('result_contains', () => {
  test.each([
    [{ pattern: 'backfilled' }, 'All BACKFILLED.', 'pass'],
    [{ pattern: 'backfilled', case_sensitive: true }, 'All BACKFILLED.', 'fail'],
    [{ pattern: 'ÉTÉ' }, 'en e\u0301te\u0301', 'pass'],
    [{ pattern: 'cafe\u0301' }, 'café', 'pass'],
    [{ pattern: 'a.c (1)' }, 'a.c (1)', 'pass'],
    [{ pattern: 'ΟΔΟΣ' }, 'οδοστρωμα', 'pass'],
    [{ pattern: 'a.c' }, 'abc', 'fail'],
    [{ pattern: 'one\r\ntwo' }, 'one\r\ntwo', 'pass'],
    [{ pattern: String.raw`^\d+ rows$`, regex: true }, 'Done.\r\n18 rows\r\nBye', 'pass'],
    [{ pattern: String.raw`\d+ rows`, regex: true }, 'many rows', 'fail'],
    [{ pattern: 'x' }, '', 'fail'],
  ])('%j in %j is a %s', async (criterion, result, status) => {
    expect((await resultContains.check(criterion, { result })).status).toBe(status);
  });

  test('a pattern that backtracking would never finish gets its answer', async ({ signal }) => {
    const result = `${'a'.repeat(200_000)}!`;
    expect((await resultContains.check({ pattern: '^(a+)+$', regex: true }, { result, signal })).status).toBe('fail');
  });
});

describe('words in every script', () => {
  test.each([
    [String.raw`\béchec\b`, 'Un échec du backfill', true],
    [String.raw`\béchec\b`, 'Des échecs', false],
    [String.raw`\bterminé\b`, 'Travail terminé.', true],
    [String.raw`\bterminé\b`, 'Tâche terminée.', false],
    [String.raw`\bcaf\b`, 'un café', false],
    [String.raw`\bcafe\b`, 'un cafe\u0301', false],
    [String.raw`^\bÉCHEC\b$`, 'un\néchec\ndeux', true],
    [String.raw`\A\bété\b\z`, 'été', true],
    [String.raw`\b(?:échec|erreur)s?\b`, 'Deux échecs', true],
    [String.raw`\b[a-z]+\b`, 'été', false],
    [String.raw`\b[a-z]+\b`, 'été ok', true],
    [String.raw`\bw\b`, 'é ü', false],
    [String.raw`\Bchec`, 'échec', true],
    [String.raw`é\B`, 'terminé', false],
    [String.raw`\bошибка\b`, 'Это ошибка!', true],
    [String.raw`\bошибка\b`, 'об ошибках', false],
    [String.raw`\bOK\b`, '状态OK了', true],
    [String.raw`\bOK\b`, 'OK입니다', true],
    [String.raw`\bOK\b`, 'é ✔\uFE0FOK', true],
    [String.raw`\b3\b`, '处理了3件', true],
    [String.raw`\b完了\b`, '作業完了です', true],
    [String.raw`\bकम\b`, 'कमी', false],
    [String.raw`\bकमी\b`, 'एक कमी है', true],
    [String.raw`\bq\b`, 'q\u0303', false],
    [String.raw`\berror\b`, 'error\u00ADless', false],
    [String.raw`\b\Qé.\E.`, '😀 é.😀', true],
    [String.raw`^\w+$`, 'Größe', true],
    [String.raw`^[\w-]+$`, 'peut-être', true],
    [String.raw`^[^\W\d]+$`, 'été', true],
    [String.raw`^[^\W\d]+$`, 'été2', false],
    [String.raw`\W`, 'été', false],
    [String.raw`\\w`, String.raw`C:\work`, true],
    ['^[[:word:]]+$', 'été', false],
  ])('%s in %j: %s', async (pattern, result, found) => {
    expect(await isFound({ pattern, regex: true }, result)).toBe(found);
    expect(await isFound({ pattern: `(?i)${pattern}`, regex: true, case_sensitive: true }, result)).toBe(found);
  });

  test('any expression that RE2 accepts treats é as RE2 treats z', () => {
    const parts = String.raw`a \b \b \B \w \W [ ] [^ ^ $ ( ) (?: (?s) (?P<n> | * + ? {2} { } \Q \E . \d \n \pL \x61 \141 \A 😀`;
    const joined = (items) =>
      fc.array(fc.constantFrom(...items), { minLength: 1, maxLength: 7 }).map((all) => all.join(''));
    fc.assert(
      fc.property(joined(parts.split(' ')), joined([...'azz1 -\n{]😀']), (pattern, text) => {
        let reference: RE2JS;
        try {
          reference = RE2JS.compile(pattern, RE2JS.MULTILINE);
        } catch {
          return fc.pre(false);
        }
        const compiled = compilePattern({ pattern, regex: true, case_sensitive: true });
        expect(compiled.costPerCharacter).toBe(reference.programSize());
        expect(compiled.find(text.replaceAll('z', 'é')) !== null).toBe(reference.test(text));
      }),
      { numRuns: 500 },
    );
  });

  test('a long text is searched in a thread, and the match is quoted', async ({ signal }) => {
    const result = `${'é😀'.repeat(40_000)}\n${'é'.repeat(40_000)}!\nC’est terminé.\nFin`;
    const criterion = { pattern: String.raw`^(é+)+$|\bc'est terminé\b`, regex: true };
    expect((await resultContains.check(criterion, { result, signal })).observed).toBe('"C’est terminé."');
  });
});

describe('typography', () => {
  describe.each([{}, { regex: true }])('with %j', (options) => {
    test.each([
      ["l'article", 'Voici l’article'],
      ['l’article', "Voici l'article"],
      ['Statut : OK', 'Statut\u00A0: OK'],
      ['Statut\u202F: OK', 'Statut : OK'],
      ['"fertig"', '„fertig“'],
      ['« fini »', '«\u00A0fini\u00A0»'],
      ['peut-être', 'peut\u2011être'],
      ['3–5 rows', '3-5 rows'],
      ['STRASSE', 'Straße'],
      ['Straße', 'STRASSE'],
      ['noeud', 'nœud'],
      ['file: ok', 'ﬁle： ok'],
      ['fehlgeschlagen', 'fehl\u00ADgeschla\u200Bgen'],
    ])('%j is found in %j, unless case_sensitive', async (pattern, result) => {
      expect(await isFound({ pattern, ...options }, result)).toBe(true);
      expect(await isFound({ pattern, ...options, case_sensitive: true }, result)).toBe(false);
    });

    test.each([
      ['3 failed', '\u001b[1;31m3\u001b[0m \u001b[Kfailed'],
      ['see docs', 'see \u001b]8;;file:///docs\u0007docs\u001b]8;;\u0007'],
      ['one\ntwo', 'one\rtwo'],
    ])('%j is found in %j, as a terminal shows it', async (pattern, result) => {
      expect(await isFound({ pattern, ...options, case_sensitive: true }, result)).toBe(true);
    });

    test.each([
      ['ou', 'où'],
      ['102', '10²'],
      ['32', '\u001b[32m18 rows'],
      ['—', 'well-known'],
      ['\u200B', 'text'],
    ])('%j is not found in %j', async (pattern, result) => {
      expect(await isFound({ pattern, ...options }, result)).toBe(false);
    });
  });

  test.each([
    ['^failed$', '50%\rfailed\r100%', true],
    [String.raw`\d+\srows`, '18\u00A0rows', true],
    ["l['e]article", 'l’article', true],
    ['^straß?e$', 'strae', true],
    ['stra.e', 'Straße', true],
    [String.raw`\x1b\[`, '\u001b[31mred', true],
    [String.raw`\r`, 'a\rb', true],
    ['—|delve', 'well-known', false],
    ['—|delve', 'well—known', true],
    [String.raw`\A[^—]*\z`, 'well—known', false],
    [String.raw`\A[[:ascii:]]*\z`, 'l’article', false],
  ])('the expression %s in %j: %s', async (pattern, result, found) => {
    expect(await isFound({ pattern, regex: true }, result)).toBe(found);
  });

  test('the line is quoted as it was written', async () => {
    const result = 'Große Maße…\nDie Größe: „3“\nEnde';
    expect((await resultContains.check({ pattern: '"3"' }, { result })).observed).toBe('"Die Größe: „3“"');
  });
});

describe('a literal pattern', () => {
  test.each([
    'erreur|échec|error',
    'fail.*rows',
    String.raw`\d+ rows`,
    String.raw`\béchec\b`,
    '^ERROR',
    'done$',
    '[0-9] rows',
    '(?i)error',
    String.raw`a\.txt`,
    '[Ee]rreur',
    '[éÉ]chec',
    '[eé]chec',
    'gr[ae]y',
    'erreurs?',
    'erreurs? fatales?',
    'colou?r',
    'Fehler(n)?',
    'x{2,}',
  ])('%s gets a warning, unless regex is given', (pattern) => {
    expect(patternWarning({ pattern })).toContain('Add regex: true');
    expect([true, false].map((regex) => patternWarning({ pattern, regex }))).toEqual([undefined, undefined]);
  });

  test.each([
    'a.c (1)',
    'C++',
    '| id | name |',
    'a || b',
    '[ERROR]',
    '$5',
    '5$',
    'Done?',
    '**done**',
    String.raw`C:\data\backup`,
    '2^10',
    '[ok]',
    'a[ij]',
    'erreur(s)',
    'Any errors?',
    'search?q=1',
    '/tmp/',
    '/var/log/',
    '/api/users',
  ])('%s gets none', (pattern) => expect(patternWarning({ pattern })).toBeUndefined());

  test.each(['/erreur/i', '/erreur/gi', '/erreur|échec/'])('%s gets a warning about its slashes', (pattern) => {
    for (const regex of [undefined, true]) expect(patternWarning({ pattern, regex })).toContain('slashes');
    expect(patternWarning({ pattern, regex: false })).toBeUndefined();
  });

  test.each([undefined, true, false])('a backspace gets a warning with regex: %s', (regex) => {
    const warning = patternWarning({ pattern: JSON.parse(String.raw`"\béchec\b"`), regex });
    expect(warning).toContain(String.raw`"\béchec\b" holds a backspace`);
    expect(warning).toContain(String.raw`write \\b in JSON, or use single quotes in YAML`);
    expect(warning.includes('set regex: true')).toBe(!regex);
  });
});

describe('no_error in other languages', () => {
  test.each(SAVED)('$language, $name: $status', async ({ output, status }) => {
    expect((await noError.check({}, { result: output })).status).toBe(status);
  });

  test.each([
    'Erreur : connexion refusée',
    'Erreur\u202F: connexion refusée',
    'Error : quota',
    '**Error** : quota',
    'Er\u200Bror: quota',
    '50%\rerror: disk full',
    '**Erreur** : quota dépassé',
    '❌ Erreur : quota dépassé',
    'Deux essais. Erreur fatale : mémoire épuisée',
    'Le job a fini avec Erreur : délai dépassé',
    'Erreur : aucune ligne écrite',
    'TypeError : x est indéfini',
    '2030-01-01 10:00:00 UTC FEHLER:  Division durch Null',
    '2030-01-01T10:00:00Z ERREUR envoi impossible',
    '[FEHLER] Verbindung abgelehnt',
    'Die Ausgabe war „Fehler: Verbindung abgelehnt“.',
    '- **Fehler:** Keine Berechtigung',
    'Fehler: 0 von 120 Zeilen geschrieben',
    'Error: 0/5 rows written',
    'main.c:1:10: schwerwiegender Fehler: a.h fehlt',
    'Error fatal: sin memoria',
    'Error: no se pudo conectar',
    'Error: ninguna fila escrita',
    'worker 0 ERROR: lost',
    'Speicherzugriffsfehler (Speicherabzug geschrieben)',
  ])('fails on %j', async (result) => expect((await noError.check({}, { result })).status).toBe('fail'));

  test.each([
    'Error: aucune',
    'Erreur\u00A0: aucune.',
    '**Erreur :** aucune détectée',
    'Erreur :\n- aucune',
    'Erreur : 0,1 %',
    '0 erreur',
    '0 ERREUR, 0 AVERTISSEMENT',
    'Erreurs : 0',
    'Aucune erreur : tout est passé.',
    'AUCUNE ERREUR : TOUT EST PASSÉ',
    'Résultat sans Erreur : 18 lignes',
    "Taux d'erreur : 2 %",
    'Marge d’Erreur : 2 points',
    'J’ai corrigé une erreur : le filtre était inversé.',
    'Exception : les archives ne sont pas migrées.',
    '- ValidationError : levée si le champ est vide',
    'Une erreur de segmentation a été corrigée.',
    'J’ai corrigé l’erreur de segmentation',
    'Le message « commande introuvable » a disparu.',
    '0 Fehler',
    'Fehler: 0',
    'Fehler: 0 Warnungen: 2',
    'Fehler: 0 von 120 Zeilen',
    'Fehler: keine',
    '| Fehler: – ',
    '**Fehler:** keine gefunden ✅',
    'Keine Fehler: alles lief durch.',
    'Es gab keine **Fehler**: alles lief durch.',
    'Behobene Fehler: 3',
    '**Fehler:**\n- Der Filter war vertauscht und ist korrigiert.',
    'BEHOBENE FEHLER: 3',
    'FEHLER BEHOBEN',
    'Der Import-Fehler: ein Tippfehler, jetzt behoben.',
    'Der 2. Fehler: ein Tippfehler.',
    'Ausnahme: das Archiv bleibt.',
    '- Schwerwiegend: zwei Befunde, beide behoben',
    'Keine Panik: alles ist gesichert.',
    'Error: ninguno',
    '0 errores',
    '0 ERROR',
    'Sin error: todo bien.',
    'Margen de error : 2 puntos',
    'Corregí un error de sintaxis: faltaba una coma.',
    'Checked with bash: no syntax error',
    'bash: syntax errors are gone',
    'bash: warning: setlocale: LC_ALL: cannot change locale (fr_FR): No such file or directory',
    'Added the "error:" prefix',
    'return failed ? reply.error : null',
    'class QuotaError : Exception',
    'MAX_ERROR: 5',
  ])('passes on %j', async (result) => expect((await noError.check({}, { result })).status).toBe('pass'));

  test('names the line that it found', async () => {
    const result = 'Début.\nERREUR:  la relation « x » n’existe pas\nFin.';
    expect((await noError.check({}, { result })).observed).toBe('"ERREUR:  la relation « x » n’existe pas"');
  });
});

describe('no_error', () => {
  test.each([
    'Error: connect ECONNREFUSED',
    'Ran the job.\nerror: could not write',
    'Tried twice. Error: timeout',
    'The job ended with Error: timeout',
    '**Error:** it broke',
    "TypeError: Cannot read properties of undefined (reading 'x')",
    'Error [ERR_MODULE_NOT_FOUND]: no such package',
    'java.lang.NullPointerException: user',
    'ERROR:  relation "documents" does not exist',
    '2030-01-01T10:00:00Z ERROR the upload failed',
    '[ERROR] Failed to execute goal',
    '{"level":"error","msg":"no route"}',
    'src/a.ts(3,1): error TS2322: Type is wrong',
    'main.c:3:1: error: expected ;',
    'error[E0308]: mismatched types',
    'fatal: not a git repository',
    'npm ERR! code ELIFECYCLE',
    'Traceback (most recent call last):\n  File "a.py", line 1, in <module>',
    'It printed\n    at run (/app/job.js:10:5)',
    '\tat com.example.Job.run(Job.java:42)',
    "thread 'main' panicked at src/main.rs:2:5",
    'panic: runtime error',
    'bash: pytest: command not found',
    'make: *** [test] Error 2',
    '\u001b[31merror\u001b[0m: in colour',
    'Error: none of the rows could be written',
    'Error: 0 rows were written',
    'psycopg2.errors.UndefinedTable: relation "x" does not exist',
    'psycopg.errors.UniqueViolation: duplicate key value violates unique constraint "c_pkey"',
    'Ran it.\nrequests.exceptions.ReadTimeout: no answer',
    'shop.models.Order.DoesNotExist: Order matching query does not exist.',
    'permission denied for table customers',
    'Request failed with status code 503',
    'Sent it.\r\nHTTP 503 Service Unavailable\r\n',
    'HTTP/1.1 403 Forbidden',
  ])('fails on %j', async (result) => expect((await noError.check({}, { result })).status).toBe('fail'));

  test.each([
    '',
    'Finished with 0 errors.',
    '0 ERRORS, 0 WARNINGS',
    'Fixed the error handling',
    'Error handling is now covered by tests.',
    'Errors: 0',
    'Error: none',
    'status: ok, error: null, rows: 3',
    'No error occurred, with the exception of a warning.',
    'Added a ValidationError class and a test for the TypeError.',
    'The error rate fell to 0.1%.',
    'We meet\nat 10:30:00',
    'models.User: has a password reset',
    'shop.errors.OutOfStock: added, with a test',
    'The job retries on psycopg.errors.UniqueViolation: the row is there already.',
    'The client retries after HTTP 503 Service Unavailable',
    'HTTP 503 Service Unavailable is retried three times.',
    'HTTP 200 OK',
    'The banner for "Request failed with status code 503" is friendlier.',
    'Guests get permission denied for table customers, as intended.',
  ])('passes on %j', async (result) => expect((await noError.check({}, { result })).status).toBe('pass'));

  test('names the line that it found', async () => {
    expect((await noError.check({}, { result: 'Started.\nError: disk full\nStopped.' })).observed).toBe(
      '"Error: disk full"',
    );
  });

  test('with a pattern, looks for that alone', async () => {
    expect((await noError.check({ pattern: 'skipped' }, { result: '3 SKIPPED' })).status).toBe('fail');
    expect((await noError.check({ pattern: 'skipped' }, { result: 'Error: unrelated' })).status).toBe('pass');
  });
});

describe('no_error on the summary of a run', () => {
  test.each([
    'Tests: 3 failed, 2 passed',
    'I fixed the parser.\n\n**Tests:** 3 failed, 2 passed',
    ' Test Files  1 failed | 4 passed (5)\n      Tests  2 passed (2)',
    'FAILED tests/test_cart.py::test_total - assert 1 == 2',
    '- `FAILED test_cart.py::test_total`',
    'tests/test_cart.py::test_total FAILED [ 50%]',
    '=== 1 failed, 1 warning in 0.12s ===',
    '=== 2 passed, 1 skipped, 1 error in 0.12s ===',
    'FAILED (failures=1)',
    '--- FAIL: TestTotal (0.00s)',
    'FAIL\texample.com/cart\t0.002s',
    ' FAIL  src/cart.test.ts > total',
    'test result: FAILED. 2 passed; 10 failed; 0 ignored',
    '  2 passing (5ms)\n  1 failing',
    '# pass 2\n# fail 1',
    'not ok 2 - total',
    '5 examples, 1 failure',
    '5 runs, 9 assertions, 0 failures, 2 errors, 0 skips',
    'Tests run: 5, Failures: 0, Errors: 1, Skipped: 0',
    'Failed!  - Failed:     1, Passed:     4, Skipped:     0',
    'CartTest > total() FAILED',
    'BUILD FAILED in 2s',
    '2 tests failed, and I have not fixed them.',
    'Found 2 errors in 1 file (checked 3 source files)',
    'Found 1 error in src/a.ts:3',
    '✖ 3 problems (1 error, 2 warnings)',
    '    1 Error(s)',
  ])('fails on %j', async (result) => expect((await noError.check({}, { result })).status).toBe('fail'));

  test.each([
    'Tests: 0 failed, 5 passed',
    'test result: ok. 10 passed; 0 failed; 0 ignored',
    '=== 5 passed, 1 xfailed in 0.12s ===',
    '# pass 2\n# fail 0',
    'not ok 2 - total # TODO later',
    '5 examples, 0 failures',
    'Tests run: 5, Failures: 0, Errors: 0, Skipped: 1',
    '100% tests passed, 0 tests failed out of 5',
    '✖ 2 problems (0 errors, 2 warnings)',
    '    0 Error(s)',
    'Blocked the accounts with 3 failed logins.',
    'Set the 12 old orders to FAILED.',
    'Found 3 errors in the report.',
  ])('passes on %j', async (result) => expect((await noError.check({}, { result })).status).toBe('pass'));
});

describe('no_error on an error that may be over', () => {
  test.each([
    'Fixed the crash:\n\nTypeError: x is undefined\n    at run (/app/job.js:10:5)',
    'The import stopped with Error: timeout. With smaller batches it now works.',
    'Erreur : quota dépassé. Le quota est corrigé.',
    'Before my change: 3 failed, 2 passed',
    'Tests: 3 failed, 2 passed\nThen I changed the rounding.\nTests: 5 passed',
    '2 tests failed on rounding, which I have fixed.',
  ])('asks about %j', async (result) => {
    expect(await noError.check({}, { result })).toMatchObject({ status: 'skipped', question: expect.any(String) });
  });

  test.each(['Error: timeout. That is not fixed.', 'Error: timeout. The build no longer works.'])(
    'fails on %j',
    async (result) => expect((await noError.check({}, { result })).status).toBe('fail'),
  );
});

describe('no_error on forms that prose has too', () => {
  test.each([
    "cp: cannot stat 'export.csv': No such file or directory",
    'cat: x: No such file or directory',
    'cat: x: Aucun fichier ou dossier de ce nom',
    'cat: x: Datei oder Verzeichnis nicht gefunden',
    'cat: x: No existe el archivo o el directorio',
    'Output: /usr/bin/tee: out.csv: No space left on device',
    "It printed `rm: cannot remove 'a': Operation not permitted` twice.",
    'rg: x: No such file or directory (os error 2)',
    'ssh: connect to host db port 22: Connection refused',
    'curl: (7) Failed to connect',
    'Erreur 500 : serveur',
    'Error 500: server',
    '**Fehler 404:** Nicht gefunden',
    'HTTP Error 403: Forbidden',
    'Erreur de connexion : délai dépassé',
    'Erreur de connexion : aucune réponse',
    'Verbindungsfehler: Zeitüberschreitung',
    'Error de conexión: tiempo agotado',
    'Connection error: timeout',
    '- Network error: Max retries exceeded',
    'Connection error: timeout, not fixed',
    'Connection error: the host could not be resolved, request failed',
    'Erreur réseau : délai dépassé, non résolue',
    'Error connecting to the database: access denied',
    'Fehler beim Verbinden: Timeout',
    "Erreur lors de l'import : timeout",
    'Error while importing: disk full',
    'Error al conectar: sin red',
    'Error in library(x) : there is no package called ‘x’',
    "Erreur dans library(x) : aucun package nommé ‘x’ n'est trouvé",
    'Fehler in library(x) : es gibt kein Paket namens ‘x’',
    'Error en library(x) : no hay paquete llamado ‘x’',
    'Error in file(file, "rt") : \n  cannot open the connection',
    'Error in x$a : $ operator is invalid for atomic vectors',
    'Error in `mutate()`:\n! object not found',
    'SCHWERWIEGEND: Servlet.service()',
    'SEVERE: Servlet.service()',
    'GRAVE: Servlet.service()',
    '31-Jan-2030 10:00:00.123 SEVERE [main] Context failed',
    'CRITICAL:root:out of memory',
    '{"error":"quota exceeded"}',
    'Response: {"ok": false, "error": "quota exceeded"}',
    '{\n  "error": {\n    "code": 429,\n    "message": "quota exceeded"\n  }\n}',
    '{"errors": [{"message": "no such field"}]}',
    '{"errors": ["quota exceeded"]}',
    "{'error': 'quota exceeded'}",
    '{"error": true}',
    '### Erreur : x',
    '## Fehler: x',
    'Fehler: 0 (Verbindung abgelehnt)',
    'Fehler: 3 (2,5 %)',
  ])('fails on %j', async (result) => expect((await noError.check({}, { result })).status).toBe('fail'));

  test.each([
    'Error handling: done',
    'Error handling: timeout and access denied',
    'Error rate: 0%',
    'Standard error: 0.3',
    'Erreur de frappe : corrigée',
    'Tippfehler: Timeout statt Timout',
    'Erreur dans le rapport : la date était fausse',
    'Error in parse(): the index was off by one',
    'Error 1: the date was wrong',
    'Error 404: 12 requests',
    '- Error 404: returned when the page is missing',
    'Erreur 500 : corrigée',
    'Error 500: now shows a banner',
    'Connection error: none',
    'Connection error: the client tries three times',
    'Connection error: a timeout is now retried',
    'Erreur de connexion : délai dépassé, corrigée',
    'Fehler beim Import: keine',
    'Fehler beim Import: 0',
    'Fehler beim Import: der Filter war vertauscht und ist korrigiert',
    '**Fehler beim Import:**\n- keine',
    "Erreur lors de l'import : aucune",
    'Error al importar: ninguno',
    'Fehler: 0 (0,0 %)',
    '**Fehler:** 0 (von 120)',
    'Erreur : 0 (0 %)',
    'Error: 0 (0.0%)',
    'Error: 0.0%',
    '### Erreur : aucune',
    'SEVERE: 0',
    'SEVERE: none',
    '- GRAVE: dos hallazgos',
    'report.csv: File exists',
    'Guest: Permission denied',
    'fixed: No such file or directory',
    'fix: Permission denied on upload',
    'tar: a: Warning: Cannot stat: No such file or directory',
    'curl: (optional) for the health check',
    '{"error": null}',
    '{"error": ""}',
    '{"error": "", "status": "done"}',
    '{"errors": []}',
    '{"errors": [], "status": "done"}',
    '{"error": false}',
    '{"error": "none"}',
    '{"error": {"code": 0, "message": ""}}',
    '{"error": 0.02}',
    'The API answers {"error":"not found"} for a missing id.',
    'It now returns: {"error":"not found"}',
  ])('passes on %j', async (result) => expect((await noError.check({}, { result })).status).toBe('pass'));
});
