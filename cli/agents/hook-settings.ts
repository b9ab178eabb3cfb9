import { parse } from 'jsonc-parser';
import { z } from 'zod';
import type { Tool } from './tools.ts';

/** Where each agent reads a project's hooks. `hook install` writes the first. */
export const SETTINGS_FILES = {
  claude: ['.claude/settings.json', '.claude/settings.local.json'],
  codex: ['.codex/hooks.json'],
  gemini: ['.gemini/settings.json'],
} as const satisfies Record<Tool, readonly string[]>;

export const hookGroups = z.array(
  z.looseObject({ hooks: z.array(z.looseObject({ command: z.unknown().optional() })).optional() }),
);

export interface InstalledHook {
  event: string;
  group: number;
  position: number;
  command: string;
  matcher?: unknown;
  timeout?: unknown;
  statusMessage?: unknown;
}

/** Countersign's hooks in the text of a settings file. */
export function installedHooks(text: string | null): InstalledHook[] {
  const events = Object.entries(parse(text ?? '', [], { allowTrailingComma: true })?.hooks ?? {});
  return events.flatMap(([event, groups]) =>
    (hookGroups.safeParse(groups).data ?? []).flatMap(({ hooks = [], matcher }, group) =>
      hooks.flatMap((hook, position) => {
        const command = String(hook.command);
        const isOurs = /(countersign|cli\/main\.js)'? hook (start|stop)\b/.test(command);
        return isOurs ? { ...hook, event, group, position, command, matcher } : [];
      }),
    ),
  );
}
