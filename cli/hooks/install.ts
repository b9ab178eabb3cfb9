import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { z } from 'zod';
import { type Tool, toolNamed } from '../agents/tools.ts';
import { abort } from '../exit.ts';
import { gitRevParse } from '../git.ts';
import { shellWord } from '../output.ts';
import { hookGroups, installedHooks, readOrEmpty, SETTINGS_FILES } from './agent-settings.ts';
import { findHookFaults } from './faults.ts';

/** Long enough for a run of the tests, and for another when the work is submitted. */
const TIMEOUT_SECONDS = 1800;
const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));

const STOP_HOOKS: Record<Tool, { event: string; timeout: number }> = {
  claude: { event: 'Stop', timeout: TIMEOUT_SECONDS },
  codex: { event: 'Stop', timeout: TIMEOUT_SECONDS },
  gemini: { event: 'AfterAgent', timeout: TIMEOUT_SECONDS * 1000 },
};

interface InstallOptions {
  agent?: string | undefined;
  dir?: string | undefined;
  file?: string | undefined;
  next?: boolean | undefined;
  workspace?: string | undefined;
}

/** Edits the file in place, so that everything else in it stays, comments included. */
export function installHooks(name: string, options: InstallOptions): { file: string; changed: boolean; note: string } {
  const tool =
    toolNamed(name) ?? abort('invalid', `There are hooks for claude, codex and gemini, and none for "${name}".`);
  const { event: stop, timeout } = STOP_HOOKS[tool];
  const file = resolve(options.file ?? join(gitRevParse('--show-toplevel') ?? '.', SETTINGS_FILES[tool][0]));
  const before = readOrEmpty(file);

  const shared = [
    ...(options.agent ? ['--agent', options.agent] : []),
    ...(options.dir ? ['--dir', resolve(options.dir)] : []),
    ...(options.workspace ? ['--workspace', options.workspace] : []),
    ...['--tool', tool],
  ];
  const commands = {
    SessionStart: ['hook', 'start', ...shared, ...(options.next ? ['--next'] : [])],
    [stop]: ['hook', 'stop', ...shared],
  };
  let text = before.trim() === '' ? '{}\n' : before;
  for (const [event, args] of Object.entries(commands)) {
    text = withHook(file, text, event, [...launcher(), ...args].map(shellWord).join(' '), timeout);
  }
  if (text !== before) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  const warnings = findHookFaults(tool, options.dir).map(({ cause, mend }) => `\nwarning: ${cause} ${mend}`);
  return { file, changed: text !== before, note: warnings.join('') };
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
  const { data } = z.object({ hooks: z.object({ [event]: hookGroups.optional() }).optional() }).safeParse(settings);
  if (!data) abort('invalid', `In ${file}, hooks.${event} is not a list of hook groups, so the file was not changed.`);

  const set = (path: JSONPath, value: unknown): string =>
    applyEdits(text, modify(text, ['hooks', event, ...path], value, { formattingOptions: formattingOf(text) }));
  const ours = installedHooks(text).find((hook) => hook.event === event);
  if (ours) return ours.command === command ? text : set([ours.group, 'hooks', ours.position, 'command'], command);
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
