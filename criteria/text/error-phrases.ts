import { AT_START, COLON, END_OF_VALUE, NONE } from './error-lines.ts';

// Prose uses these forms too, so the rest of the line decides. Every repetition is bounded, which keeps the search linear.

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
export const ERROR_PHRASES = new RegExp(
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
