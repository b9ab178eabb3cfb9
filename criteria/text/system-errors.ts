// The common texts of the GNU C library's strerror, in English, French, German and Spanish, as alternatives of a regular expression.

export const SYSTEM_ERRORS = [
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
export const FILE_STATES = [
  'File exists|Le fichier existe|Die Datei existiert bereits|El (?:fichero|archivo) ya existe',
  'Is a directory|est un dossier|Ist ein Verzeichnis|Es un directorio',
  "Not a directory|N'est pas un dossier|Ist kein Verzeichnis|No es un directorio",
  "Directory not empty|Le dossier n'est pas vide|Das Verzeichnis ist nicht leer|El directorio no está vacío",
].join('|');
