import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { inject } from 'vitest';
import { CLEAN_ENV, PROJECT } from './cli.ts';
import { unique } from './product.ts';
import { urlWith } from './source.ts';

/** The first block of code on a page of the manual that has `words` in it. */
export function documented(page, words) {
  const blocks = [...readFileSync(`${PROJECT}docs/${page}.md`, 'utf8').matchAll(/^```\w+\n(.*?)^```/gms)];
  const block = blocks.find(([, code]) => code.includes(words));
  if (!block) throw new Error(`docs/${page}.md has no code with "${words}"`);
  return block[1];
}

/** Runs a script in one session of the real psql, and returns what it printed. It throws at the first error. */
export async function psql(url, script) {
  const { stdout, stderr, failed } = await execa(inject('backends').psql, ['-XAtq', '-v', 'ON_ERROR_STOP=1', url], {
    input: script,
    env: { ...CLEAN_ENV, LC_ALL: 'C', PGCLIENTENCODING: 'UTF8' },
    extendEnv: false,
    reject: false,
  });
  if (failed) throw new Error(stderr);
  return `${stdout}\n${stderr}`.trim();
}

/** A login role with no privilege. */
export async function addRole({ db, env }) {
  const name = unique('role');
  await db.query(`create role ${name} login password 'secret'`);
  const url = urlWith(env.DATABASE_URL, { username: name, password: 'secret' });
  return { name, url, run: (script) => psql(url, script) };
}

/** Makes a request, such as `claim(80, 'ada')`, and selects from its answer. */
export const ask = (request, columns = 'id') => `
  select countersign.request_${request} as request \\gset
  select ${columns} from countersign.wait_for_answer(:'request');\n`;
