import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { z } from 'zod';
import { gitRevParse } from '../dev-file.ts';
import { abort } from '../exit.ts';

/** Long enough for a run of the tests, and for another when the work is submitted. */
const TIMEOUT_SECONDS = 1800;
const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));

const AGENTS = {
  claude: { file: '.claude/settings.json', stop: 'Stop', timeout: TIMEOUT_SECONDS, note: '' },
  codex: {
    file: '.codex/hooks.json',
    stop: 'Stop',
    timeout: TIMEOUT_SECONDS,
    note: ' Trust them in Codex with /hooks.',
  },
  gemini: { file: '.gemini/settings.json', stop: 'AfterAgent', timeout: TIMEOUT_SECONDS * 1000, note: '' },
};

const groups = z.array(
  z.looseObject({ hooks: z.array(z.looseObject({ command: z.unknown().optional() })).optional() }),
);

export interface InstallOptions {
  agent?: string | undefined;
  dir?: string | undefined;
  file?: string | undefined;
  next?: boolean | undefined;
  workspace?: string | undefined;
}

/** Edits the file in place, so that everything else in it stays, comments included. */
export function installHooks(name: string, options: InstallOptions): { file: string; changed: boolean; note: string } {
  const key = name.toLowerCase().replace(/-(code|cli)$/, '');
  if (!Object.hasOwn(AGENTS, key))
    abort('invalid', `There are hooks for claude, codex and gemini, and none for "${name}".`);
  const agent = AGENTS[key as keyof typeof AGENTS];
  const file = resolve(options.file ?? join(gitRevParse('--show-toplevel') ?? '.', agent.file));
  const before = existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : '';

  const shared = [
    ...(options.agent ? ['--agent', options.agent] : []),
    ...(options.dir ? ['--dir', resolve(options.dir)] : []),
    ...(options.workspace ? ['--workspace', options.workspace] : []),
  ];
  const commands = {
    SessionStart: ['hook', 'start', ...shared, ...(options.next ? ['--next'] : [])],
    [agent.stop]: ['hook', 'stop', ...shared],
  };
  let text = before.trim() === '' ? '{}\n' : before;
  for (const [event, args] of Object.entries(commands)) {
    text = withHook(file, text, event, [...launcher(), ...args].map(quoted).join(' '), agent.timeout);
  }
  if (text !== before) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  return { file, changed: text !== before, note: agent.note };
}

function withHook(file: string, text: string, event: string, command: string, timeout: number): string {
  const errors: ParseError[] = [];
  const settings: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split('\n').length;
    abort(
      'invalid',
      `${file} is not JSON (${printParseErrorCode(errors[0].error)} on line ${line}), so the file was not changed.`,
    );
  }
  const { data } = z.object({ hooks: z.object({ [event]: groups.optional() }).optional() }).safeParse(settings);
  if (!data) abort('invalid', `In ${file}, hooks.${event} is not a list of hook groups, so the file was not changed.`);

  const set = (path: JSONPath, value: unknown): string =>
    applyEdits(text, modify(text, ['hooks', event, ...path], value, { formattingOptions: formattingOf(text) }));
  for (const [group, { hooks = [] }] of (data.hooks?.[event] ?? []).entries()) {
    const ours = hooks.findIndex((hook) =>
      /(countersign|cli\/main\.js)'? hook (start|stop)\b/.test(String(hook.command)),
    );
    if (ours >= 0) return hooks[ours]?.command === command ? text : set([group, 'hooks', ours, 'command'], command);
  }
  return set([-1], { hooks: [{ type: 'command', command, timeout }] });
}

function formattingOf(text: string): { insertSpaces: boolean; tabSize: number } {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  return { insertSpaces: !indent.startsWith('\t'), tabSize: indent.length };
}

/** The bare name if the agent's shell will find it too. npm and npx add to PATH only while they run. */
function launcher(): string[] {
  const isOnPath = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .map((folder) => join(folder, 'countersign'))
    .some((program) => existsSync(program) && realpathSync(program) === MAIN);
  return isOnPath ? ['countersign'] : ['node', MAIN];
}

function quoted(word: string): string {
  return /^[\w./@:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
