// For the type `note_is_right` of plugin.js, which passes "right", fails "wrong" and asks about any other note.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './cli.ts';
import { unique } from './product.ts';

export const PLUGIN = join(PROJECT, 'test/support/plugin.js');
export const QUESTION = 'Is "maybe" right?';

export function notesIn(folder) {
  return (text = 'maybe', fields = {}) => {
    const path = unique('note');
    const write = (next) => writeFileSync(join(folder, path), next);
    write(text);
    return { path, write, criterion: { type: 'note_is_right', name: 'note', path, ...fields } };
  };
}
