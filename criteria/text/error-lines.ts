// What `no_error` looks for by default: the ways in which programs report errors, in English, French, German and Spanish.
import { findFailedRun } from './failed-runs.ts';
import { lineAt } from './patterns.ts';
import { search } from './search.ts';
import { withoutTerminalCodes, withPlainSpaces } from './typography.ts';

/** The common texts of the GNU C library's strerror, as alternatives of a regular expression. */
const SYSTEM_ERRORS = [
  'No such file or directory|Aucun fichier ou dossier de ce (?:type|nom)|Datei oder Verzeichnis nicht gefunden|No existe el (?:fichero|archivo) o el directorio',
  'Permission denied|Permission non accordée|Keine Berechtigung|Permiso denegado',
  'Operation not permitted|Opération non permise|(?:Die Operation ist|Vorgang) nicht (?:erlaubt|zulässig)|Operación no permitida',
  'No space left on device|Aucun espace disponible sur le périphérique|Auf dem Gerät ist kein Speicherplatz mehr verfügbar|No queda espacio en el dispositivo',
  "Disk quota exceeded|Débordement du quota d'espace disque|Der zugewiesene Plattenplatz \\(Quota\\) ist überschritten|Se ha excedido la cuota de disco",
  'Read-only file system|Système de fichiers accessible en lecture seulement|Das Dateisystem ist nur lesbar|Sistema de (?:ficheros|archivos) de s[óo]lo lectura',
  "Input/output error|Erreur d'entrée/sortie|Eingabe-/Ausgabefehler|Error de entrada/salida",
  'Too many open files|Trop de fichiers ouverts|Zu viele offene Dateien|Demasiados (?:ficheros|archivos) abiertos',
  'Cannot allocate memory|Ne peut allouer de la mémoire|Nicht genügend Hauptspeicher verfügbar|No se pudo asignar memoria',
  'Device or resource busy|Périphérique ou ressource occupé|Das Gerät oder die Ressource ist belegt|Dispositivo o recurso ocupado',
  'Invalid argument|Argument invalide|Das Argument ist ungültig|Argumento inválido',
  'Too many levels of symbolic links|Trop de niveaux de liens symboliques|Zu viele Ebenen aus symbolischen Links|Demasiados niveles de enlaces simbólicos',
  'File name too long|Nom de fichier trop long|Der Dateiname ist zu lang|Nombre de (?:fichero|archivo) demasiado largo',
  "Argument list too long|Liste d'arguments trop longue|Die Argumentliste ist zu lang|La lista de argumentos es demasiado larga",
  'Connection refused|Connexion refusée|Verbindungsaufbau abgelehnt|Conexión rehusada',
  'Connection reset by peer|Connexion ré-initialisée par le correspondant|Die Verbindung wurde vom Kommunikationspartner zurückgesetzt|Conexión reinicializada por la máquina remota',
  "Connection timed out|Connexion terminée par expiration du délai d'attente|Die Wartezeit für die Verbindung ist abgelaufen|Expiró el tiempo de conexión",
  "Network is unreachable|Le réseau n'est pas accessible|Das Netzwerk ist nicht erreichbar|La red es inaccesible",
  "No route to host|Aucun chemin d'accès pour atteindre l'hôte cible|Keine Route zum Zielrechner|No existe ninguna ruta hasta el .host'",
  'Address already in use|Adresse déjà utilisée|Die Adresse wird bereits verwendet|La dirección ya se está usando',
  'Name or service not known|Nom ou service inconnu|Der Name oder der Dienst ist nicht bekannt|Nombre o servicio desconocido',
  'Temporary failure in name resolution|Échec temporaire dans la résolution du nom|Temporärer Fehler bei der Namensauflösung|Fallo temporal en la resolución del nombre',
].join('|');

/** These messages are not always errors, as in "report.csv: File exists". */
const FILE_STATES = [
  'File exists|Le fichier existe|Die Datei existiert bereits|El (?:fichero|archivo) ya existe',
  'Is a directory|est un dossier|Ist ein Verzeichnis|Es un directorio',
  "Not a directory|N'est pas un dossier|Ist kein Verzeichnis|No es un directorio",
  "Directory not empty|Le dossier n'est pas vide|Das Verzeichnis ist nicht leer|El directorio no está vacío",
].join('|');

// In place of \b, which would make each search of a text with accents three times as costly.
const WORD_START = String.raw`(?:^|[^[:word:]\n])`;
const WORD_END = '(?:$|[^[:word:]])';

/** Matches errors as programs print them in English, but not mentions of errors in prose. In RE2's syntax. */
const ERROR_LINES = [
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
const COLON = String.raw`\*{0,2} ?:`;
/** The start of a line, a heading, a sentence or a quotation. Not "Import-Fehler", "der 2. Fehler" or "reply.error". */
const AT_START = String.raw`(?<=(?:^(?:\d{1,3}\. |#{1,6} )?|[:\]|>«–—]|\D[.!] |(?<![\p{L}\d])-|\p{Extended_Pictographic})[ \t*]{0,40}|[\x60"„“»])`;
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
const TRANSLATED_ERROR_LINES = new RegExp(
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

const NONE = [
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
const END_OF_VALUE = String.raw`\*{0,2}(?:${ASIDE}\*{0,2})?${GAP}(?:$|[,;)}|✅✓✔]|[.!](?!\S))|(?<=0)${GAP}\p{L}{1,20} ?: \d`;

/** A statement that there was no error: "Error: none", "**Fehler:** keine", "Erreur :\n- aucune", "0 ERROR". */
const NO_ERROR_REPORT = new RegExp(
  [
    String.raw`(?<![\p{L}\d_])(?:error|erreur(?: fatale)?|fehler|fatal|schwerwiegend|severe|grave)${COLON}\*{0,2}\s{0,8}(?:[-*] )?\*{0,2}(?:${NONE})(?=${END_OF_VALUE})`,
    `(?<=(?:^|[ (])0 )error(?=${END_OF_VALUE})`,
  ].join('|'),
  'gimu',
);

// Prose uses the forms below too, so the rest of the line decides.

const word = (choices: string): string => String.raw`(?<![\p{L}\d_])(?:${choices})(?![\p{L}\d_])`;

const NEGATION = word(
  String.raw`not|never|cannot|\p{L}{1,6}n['’]t|be|non|pas|jamais|être|nicht|nie|muss|no|sin|ser|until|unless`,
);
const FIXED = word(
  [
    'fixed|corrected|resolved|handled|documented|covered|tested|added|no longer|now retrie[sd]|(?:returned|shown|raised) (?:when|if|for)',
    '(?:corrigé|résolu|géré|documenté|testé|ajouté)e?s?|(?:renvoyé|affiché|levé)e? (?:si|quand|lorsque)',
    'behoben|korrigiert|gelöst|abgefangen|dokumentiert|getestet|hinzugefügt',
    '(?:corregid|resuelt|solucionad|gestionad|documentad|añadid)[oa]s?|se (?:devuelve|muestra) (?:si|cuando)',
  ].join('|'),
);
const NOW = word('now|désormais|maintenant|jetzt|nun|ahora');

/** What follows the colon is neither "none" nor "now shows a banner", and does not say that the error was fixed. */
const STILL_OPEN = String.raw`(?=[* \t]{0,8}[^*\s])(?![* \t]{0,8}(?:(?:${NONE})(?:${END_OF_VALUE})|${NOW}))(?!.{0,200}${FIXED}(?<!${NEGATION}.{1,30}))`;

const FAILURE = word(
  [
    'time(?:d )?out|refused|denied|failed|unreachable|unavailable|not found|no such|cannot|could not|unable|exceeded|expired|invalid|reset|lost|aborted|hang up|unauthorized|forbidden|ECONN[A-Z]{1,10}|ETIMEDOUT|ENOTFOUND',
    '(?:dépassé|refusé|expiré|perdu|échoué)e?|échec|impossible|introuvable|injoignable|inaccessible|indisponible|invalide|aucune réponse',
    'Zeitüberschreitung|abgelehnt|verweigert|fehlgeschlagen|abgelaufen|abgebrochen|überschritten|ungültig|nicht (?:erreichbar|gefunden|verfügbar|möglich)|keine (?:Antwort|Verbindung|Berechtigung)',
    '(?:agotad|rechazad|denegad|excedid|caducad|perdid|inválid)[oa]|falló|inaccesible|no (?:se pudo|se puede|disponible|encontrad[oa])|sin respuesta',
  ].join('|'),
);

/** Parts of a system only. "Standard error" and "Erreur de frappe" are other things. */
const KIND_OF_ERROR = [
  '(?:connection|network|server|internal(?: server)?|database|authentication|authorization|permission|timeout|read|write|import|export|upload|download|request|runtime|API|HTTP|SQL|SSL|TLS|DNS|I/O) error',
  "erreur (?:de |d['’])?(?:connexion|réseau|serveur|interne|base de données|authentification|autorisation|accès|lecture|écriture|import|export|envoi|exécution|API|HTTP|SQL|SSL|TLS|DNS)",
  '(?:Verbindungs|Netzwerk|Server|Datenbank|Authentifizierungs|Anmelde|Berechtigungs|Zugriffs|Lese|Schreib|Import|Export|Laufzeit|Interner |(?:API|HTTP|SQL|SSL|TLS|DNS)-)fehler',
  'error (?:del? )?(?:conexión|red|servidor|interno|base de datos|autenticación|autorización|acceso|lectura|escritura|importación|exportación|ejecución|API|HTTP|SQL|SSL|TLS|DNS)',
  // "Error connecting to the database"
  String.raw`error (?!handling|logging|reporting|tracking|monitoring|checking|messaging|wording|mapping|wrapping|testing)\p{L}{2,20}ing(?: [^:\n]{1,80})?`,
].join('|');
const DURING = String.raw`(?:error (?:while|during|al|durante)|erreur (?:lors|pendant|durant)|fehler (?:beim|während|bei der)) [^:\n]{1,80}`;
const STATUS_CODE = String.raw`(?:HTTP[ -])?(?:error|erreur|fehler) (?:HTTP )?[45]\d\d`;
/** An R error names the failed call. "Erreur dans le rapport : …" names no call, so it does not match. */
const R_CALL = String.raw`(?:error (?:in|en)|erreur dans|fehler in) (?:[\w.:]{1,80}[($\[].{1,300}? :|\x60[\w.:]{1,80}\(\)\x60 ?:$)`;

/** JSON at the start of a line or after "Response: ". In mid-sentence it is usually an example. */
const IN_JSON = String.raw`(?<=^[ \t]{0,40}["']|(?:^[ \t>]{0,40}|(?<!${word(`${NOW}|returns?|expected|example|renvoie|exemple|liefert|Beispiel|devuelve|ejemplo`)}.{0,80}): )\x60?\[?\{(?:.{0,300}[{,])? ?["'])`;
const JSON_COLON = String.raw`["']\s{0,2}:\s{0,2}`;
const JSON_MESSAGE = String.raw`["'](?!(?:${NONE}|ok|success|no errors?)\.?["'])[^"'\n]{0,40}\p{L}`;
const JSON_OBJECT = String.raw`\{[^{}]{0,300}["'](?:message|msg|detail)${JSON_COLON}${JSON_MESSAGE}`;

/** An error with a code, a kind or a circumstance, and the error field of a JSON reply. */
const ERROR_PHRASES = new RegExp(
  [
    // The lookaheads avoid running the lookbehinds at most positions.
    `(?=(?:${KIND_OF_ERROR})${COLON})${AT_START}(?:${KIND_OF_ERROR})${COLON}${STILL_OPEN}.{0,120}${FAILURE}`,
    `(?=${DURING})${AT_START}${DURING}${COLON}${STILL_OPEN}`,
    // "Error 404: 12 requests" is a count.
    String.raw`(?=${STATUS_CODE})${AT_START}${STATUS_CODE}${COLON}(?![* ]{0,8}\d)${STILL_OPEN}`,
    `(?=${R_CALL})${AT_START}${R_CALL}(?: {0,8}$|${STILL_OPEN})`,
    String.raw`(?=errors?["'])${IN_JSON}errors?${JSON_COLON}(?:\[\s{0,40})?(?:true|${JSON_MESSAGE}|${JSON_OBJECT})`,
  ].join('|'),
  'imu',
);

/** Python's exceptions need not end in "Error". The module or the name tells them from "models.User: has an email". */
const EXCEPTION_CLASS = [
  String.raw`(?:\w{1,40}\.){0,8}(?:errors?|exceptions?|exc)\.(?:\w{1,40}\.){0,4}[A-Z]\w{1,80}`,
  String.raw`(?:\w{1,40}\.){1,8}\w{0,80}(?:NotFound|DoesNotExist|Violation|Denied|Refused|Expired|Exceeded|Unavailable|Failure|Failed)`,
].join('|');
/** Errors only on a line of their own, since prose about handling them has the same words. */
const BARE_MESSAGES = [
  String.raw`[Pp]ermission denied for (?:table|relation|(?:materialized )?view|schema|sequence|function|database) \S{1,130}`,
  String.raw`Request failed with status code [45]\d\d`,
  String.raw`HTTP(?:/[\d.]{1,3})? [45]\d\d:?(?: [A-Z][A-Za-z-]{1,20}){1,5}`,
].join('|');

/** What the clients of databases and services report. */
const CLIENT_ERRORS = new RegExp(
  String.raw`^[ \t>]{0,40}(?:(?:${EXCEPTION_CLASS}):${STILL_OPEN}|(?:${BARE_MESSAGES})\.?${GAP}$)`,
  'mu',
);

/** Words for a fault that is over. A negation before them, or "no longer" before "pass", takes that back. */
const IS_OVER = new RegExp(
  `${word(
    [
      'fix(?:ed|es)|corrected|resolved|repaired|solved|gone|no longer (?!pass|work|build|compil)\\p{L}{1,20}',
      '(?:now|all(?: \\d{1,9})?(?: tests)?) (?:pass|work|succeed)(?:e?s|ed|ing)?|(?:pass|work|succeed)(?:e?s|ing)? now|retry succeeded',
      '(?:corrigé|résolu|réparé)e?s?|behoben|korrigiert|gelöst|(?:corregid|resuelt|solucionad|arreglad)[oa]s?|corregí',
    ].join('|'),
  )}(?<!${NEGATION}.{1,30})`,
  'iu',
);
/** A count of failures from before the work, or of a test that is meant to fail. */
const IS_PAST = new RegExp(
  word('before|previously|initially|originally|at first|without (?:the|my) \\p{L}{1,20}|as expected'),
  'iu',
);

const INTRODUCTION_LENGTH = 100;
/** Another run's summary. The lines of one summary follow each other directly. */
const LATER_PASS = /^.*\n.*\n[\s\S]*\d passed/;

export interface ErrorLine {
  line: string;
  /** The result also says that something was fixed, so it may only be quoting the error. */
  mayBeOver: boolean;
}

/** A line that reports an error, or null. */
export async function findErrorLine(result: string, signal: AbortSignal): Promise<ErrorLine | null> {
  const text = withPlainSpaces(withoutTerminalCodes(result)).replace(NO_ERROR_REPORT, '');
  const run = findFailedRun(text);
  if (run >= 0) {
    // A run comes after the fix that it tests, so only later words, or those that introduce it, can set it aside.
    const [introduction, rest] = [text.slice(Math.max(run - INTRODUCTION_LENGTH, 0), run), text.slice(run)];
    const mayBeOver = IS_PAST.test(introduction + lineAt(rest, 0)) || IS_OVER.test(rest) || LATER_PASS.test(rest);
    return { line: lineAt(text, run), mayBeOver };
  }
  const line = await firstErrorLine(text, signal);
  return line === null ? null : { line, mayBeOver: IS_OVER.test(text) };
}

async function firstErrorLine(text: string, signal: AbortSignal): Promise<string | null> {
  const english = await search({ pattern: ERROR_LINES, regex: true, case_sensitive: true }, text, signal);
  if (english !== null) return english;
  for (const lines of [TRANSLATED_ERROR_LINES, ERROR_PHRASES, CLIENT_ERRORS]) {
    const start = text.search(lines);
    if (start >= 0) return lineAt(text, start);
  }
  return null;
}
