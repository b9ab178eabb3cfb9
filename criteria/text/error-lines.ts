import { FILE_STATES, SYSTEM_ERRORS } from './system-errors.ts';

// In place of \b, which would make each search of a text with accents three times as costly.
const WORD_START = String.raw`(?:^|[^[:word:]\n])`;
const WORD_END = '(?:$|[^[:word:]])';

/** Matches errors as programs print them in English, but not mentions of errors in prose. In RE2's syntax. */
export const ERROR_LINES = [
  // "Error: …", "TypeError: …", "main.c:3:1: error: …", "error[E0308]: …", "error TS2322: …", "fatal: …"
  String.raw`(?:^|[:\]|>.!*\x60-])[ \t]*(?i:(?:uncaught |unhandled |fatal |syntax )?(?:error|exception|fatal|panic))(?:\[\w+\]| \[?[A-Z_]+\d*\]?)?:`,
  String.raw`${WORD_START}(?:[A-Z]\w*)?(?:Error|Exception)(?: \[\w+\])?:`,
  // Log levels
  String.raw`(?:^|[\[\]:|-]|\dZ?)[ \t]*(?:ERROR|FATAL|PANIC)${WORD_END}|${WORD_START}(?:ERROR|FATAL):`,
  `${WORD_START}level"?[=:] ?"?(?:error|fatal)${WORD_END}|^npm (?:ERR!|error)`,
  // Stack traces of Python, JavaScript, Java, Go and Rust
  String.raw`Traceback \(most recent call last\)|^[ \t]*File ".+", line \d+`,
  String.raw`^[ \t]*at (?:.+\(.+:\d+\)|(?:async )?\S*[/.]\S*:\d+:\d+)$|^Exception in thread `,
  String.raw`^goroutine \d+ \[|^thread '.*'.* panicked at`,
  // Shells and make
  String.raw`: command not found$|Segmentation fault(?: \(core dumped\))?$|^make(?:\[\d+\])?: \*\*\*`,
  // curl gives its exit code
  String.raw`${WORD_START}curl: \([1-9]\d*\) `,
].join('|');

// The expressions below need lookaround, so they are JavaScript's. Every repetition is bounded, which keeps them linear.

const GAP = String.raw`[ \t]{0,8}`;
/** French puts a space before a colon, and Markdown may close bold text there. */
export const COLON = String.raw`\*{0,2} ?:`;
/** The start of a line, a heading, a sentence or a quotation. Not "Import-Fehler", "der 2. Fehler" or "reply.error". */
export const AT_START = String.raw`(?<=(?:^(?:\d{1,3}\. |#{1,6} )?|[:\]|>«–—]|\D[.!] |(?<![\p{L}\d])-|\p{Extended_Pictographic})[ \t*]{0,40}|[\x60"„“»])`;
/** The start of a line of program output. A list item does not count. */
const AT_OUTPUT_START = String.raw`(?<=(?:^|: |[>\x60])[ \t]{0,40})`;

const LABELS = [
  '(?:[Ee]rror|[Ff]atal)(?=[*]{0,2} :)|[Ee]rror (?:fatal|de sintaxis|sintáctico)',
  '[Ee]rreur(?: fatale| de syntaxe)?',
  // "Fehler" is its own plural, so alone on a line it is the heading of a list.
  '(?:[Ss]chwerwiegender |[Ff]ataler )?Fehler(?![*: ]{1,10}$)|Syntaxfehler',
].join('|');
const LEVELS = 'ERREUR|FEHLER|PANIQUE|PANIK';
const NOT_FOUND =
  'commande introuvable|(?:Kommando|Befehl) nicht gefunden|orden no encontrada|no se encontró la orden|comando no encontrado';
const SEGFAULT =
  'Segmentation fault|Erreur de segmentation|Speicherzugriffsfehler|Adressierungsfehler|Violación de segmento';

/** "bash: ", "/bin/sh: " or "deploy.sh: line 3: " */
const SHELL = String.raw`${AT_OUTPUT_START}(?:-|/[\w/]{0,40})?(?:ba|da|z)?sh ?: |\S ?: (?:line|ligne|Zeile|línea) \d{1,9} ?: `;
const SHELL_ERRORS = [
  SYSTEM_ERRORS,
  FILE_STATES,
  'syntax error|erreur de syntaxe|Syntaxfehler|error sintáctico',
  'unbound variable|variable sans liaison|\\w{1,80} ist nicht gesetzt|variable sin asignar',
  'bad substitution|mauvaise substitution|Falsche Substitution|sustitución errónea',
  'unexpected EOF|fin de fichier \\(EOF\\) prématurée|Dateiende beim Suchen|EOF inesperado',
  'cannot execute|ne peut exécuter|no se puede ejecutar',
  'division by 0|division par 0|Division durch 0|división por 0',
  NOT_FOUND,
].join('|');

/** "cp: " or "/usr/bin/python3: ". A capital marks the label of a sentence. */
const PROGRAM = String.raw`(?:^(?:[-*] )?|: |[>\x60])[ \t]{0,40}(?:\.?/[\w./-]{0,80})?[a-z][\w.+-]{0,40} ?: `;
/** Earlier in the line, these make what follows a warning or a quotation. */
const NOT_A_FAILURE = String.raw`(?:^|[\s*])(?:[Ww]arning|WARNING|[Aa]vertissement|[Aa]ttention|Warnung|[Aa]viso|[Ff]ix(?:ed)?|[Ee]xpected|[Cc]orrigé|[Bb]ehoben|[Cc]orregido)${COLON}`;
const END_OF_MESSAGE = String.raw`(?: \(os error \d{1,3}\)| \(\d{1,3}\))?\.?${GAP}(?:$|\x60)`;
/** The levels of java.util.logging */
const JAVA_LEVELS = 'SEVERE|GRAVE|SCHWERWIEGEND';

/** Error lines in French, German and Spanish, and shell and system errors in those languages and English. */
export const TRANSLATED_ERROR_LINES = new RegExp(
  [
    // "psql: erreur : …", "Fehler: …", "Error : …". The lookahead avoids running the lookbehind at most positions.
    `(?=${LABELS})${AT_START}(?:${LABELS})${COLON}`,
    // "… avec Erreur : …". In mid-sentence a capital marks a quotation, but not in German, where every noun has one.
    String.raw`(?<=(?:^|[^\p{L}'’])(?!(?:[Aa]ucune|[Ss]ans|[Ss]in|[Nn]o|[Dd]e) )\p{Ll}{1,30},? |\()(?:Erreur|Error) ?:`,
    // As words of their own these are prose too: "Exception : les archives", "- Schwerwiegend: zwei Befunde".
    String.raw`(?=[A-Z])${AT_OUTPUT_START}(?:Schwerwiegend:|[A-Z][\w.]{0,80}\w(?:Error|Exception) :)`,
    // Log levels, but not a heading in capitals. Postgres puts two spaces after its own.
    String.raw`(?<![\p{L}\d_]|\p{Lu}[ '’-])(?:${LEVELS}|ERROR|FATAL)${COLON}|(?<!\p{L})(?:${LEVELS}) ?:  `,
    String.raw`\[(?:${LEVELS})\]|:\d\d(?:[.,]\d{1,9})?Z?[ \t|\]-]{1,8}(?:${LEVELS})(?!\p{L})`,
    // "SEVERE: 2" counts findings.
    String.raw`(?=[SGC])${AT_OUTPUT_START}(?:(?:${JAVA_LEVELS}): (?!\d)\S|CRITICAL:[\w.]{1,80}:)`,
    String.raw`:\d\d(?:[.,]\d{1,9})? (?:${JAVA_LEVELS})(?::| \[)`,
    // "cp: cannot stat 'a': No such file or directory". The lookahead avoids the lookbehinds at most positions.
    `(?=(?:${SYSTEM_ERRORS})${END_OF_MESSAGE})(?<=${PROGRAM}(?:.{1,300}: )?)(?<!${NOT_A_FAILURE}.{0,400})`,
    `(?=(?:${FILE_STATES})${END_OF_MESSAGE})(?<=${PROGRAM}.{1,300}: )(?<!${NOT_A_FAILURE}.{0,400})`,
    // Shells
    String.raw`: (?:${NOT_FOUND})\.?${GAP}$`,
    String.raw`(?:^|\d )${GAP}(?:${SEGFAULT})(?: {0,30}\((?:core dumped|Speicherabzug geschrieben|.core. generado)\)|${GAP}$| {2})`,
    String.raw`(?:${SHELL})(?!warning|avertissement|Warnung|aviso)(?:.{1,200}: )?(?:${SHELL_ERRORS})(?!\p{L})`,
  ].join('|'),
  'mu',
);

export const NONE = [
  'none|null|nil|n/a|false',
  String.raw`0(?:(?:[.,]0{1,4})? ?%| ?/ ?\d{1,9}| (?:sur|von) \d{1,9}(?: \p{L}{1,30})?| de \d{1,9})?|[-–—](?=${GAP}$)`,
  'corrigée|résolue|behoben|corregido|resuelto',
  'aucune?(?: erreur)?(?: (?:détectée?|trouvée?|signalée?|rencontrée?|constatée?))?|néant|non|rien(?: à signaler)?|RAS|zéro',
  'kein(?:e|er)?(?: Fehler)?(?: (?:gefunden|aufgetreten|festgestellt|gemeldet|bekannt|mehr))?|nein',
  'ning(?:uno|una|ún)(?: error)?(?: (?:detectado|encontrado))?|no(?: hay| hubo)?|nada|cero',
].join('|');
/** "0 (0,0 %)", "0 (von 120)" or "0 (2 warnings)". Not "0 (connection refused)". */
const ASIDE = String.raw` ?\((?:0(?:[.,]0{1,4})? ?%|(?:(?:out )?of|sur|von|de|0 ?/) ?\d{1,9}(?: \p{L}{1,30})?|\d{1,9} (?:warnings?|avertissements?|Warnung(?:en)?|avisos?))\)`;
/** "0 Warnungen: 2" is the next figure. "0 rows were written" is a sentence. */
export const END_OF_VALUE = String.raw`\*{0,2}(?:${ASIDE}\*{0,2})?${GAP}(?:$|[,;)}|✅✓✔]|[.!](?!\S))|(?<=0)${GAP}\p{L}{1,20} ?: \d`;

/** A statement that there was no error: "Error: none", "**Fehler:** keine", "Erreur :\n- aucune", "0 ERROR". */
export const NO_ERROR_REPORT = new RegExp(
  [
    String.raw`(?<![\p{L}\d_])(?:error|erreur(?: fatale)?|fehler|fatal|schwerwiegend|severe|grave)${COLON}\*{0,2}\s{0,8}(?:[-*] )?\*{0,2}(?:${NONE})(?=${END_OF_VALUE})`,
    `(?<=(?:^|[ (])0 )error(?=${END_OF_VALUE})`,
  ].join('|'),
  'gimu',
);
