import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { commitFiles, git, writeFiles } from './files.ts';
import { unique } from './product.ts';

export const BUGGY = 'exports.round = (price) => Math.floor(price);\n';
export const FIXED = 'exports.round = (price) => Math.round(price);\n';

export const testOf = (name, price, expected) => `
const { test } = require('node:test');
test(${JSON.stringify(name)}, () => require('node:assert').equal(require('../src/cart.js').round(${price}), ${expected}));\n`;

/** A project whose one test fails until src/cart.js is FIXED. */
export const CART = {
  'package.json': '{}\n',
  '.gitignore': 'local/\n',
  'src/cart.js': BUGGY,
  'test/cart.test.js': testOf('rounds up', 1.6, 2),
};
export const CART_TESTS = {
  name: 'the tests pass',
  type: 'junit',
  run: 'node --test --test-reporter=junit --test-reporter-destination=junit.xml',
  report: 'junit.xml',
};

/** Git in `folder`. `commit` writes files, commits everything and returns the commit's id. */
export function inFolder(folder) {
  return {
    folder,
    git: (...args) => git(folder, ...args),
    write: (files) => writeFiles(folder, files),
    commit: (files = {}) => commitFiles(folder, files),
  };
}

/** A new repository below `parent`, with these files in its first commit, `base`. */
export function createRepository(parent, files = CART) {
  const name = unique('project');
  mkdirSync(join(parent, name));
  const repository = inFolder(join(parent, name));
  repository.git('init', '--quiet', '--initial-branch=main');
  return { ...repository, name, base: repository.commit(files) };
}
