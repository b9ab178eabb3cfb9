import { applyPatch, createTwoFilesPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  around,
  diffLines,
  hasInvisible,
  linesOf,
  only,
  parseDiff,
  spellOut,
} from '../../server/dashboard/review/diff-lines.ts';
import { interdiff } from '../../server/dashboard/review/interdiff.ts';

const diffOf = (before, after, base = 'abc') =>
  `diff --git a/f b/f\nindex ${base}..def 100644\n${createTwoFilesPatch('a/f', 'b/f', before, after, undefined, undefined, { context: 3 }).replace(/^=+\n/, '')}`;
const drawn = (before, after) => String(diffLines(parseDiff(diffOf(before, after)).parts, new Set()));
const textOf = (markup) =>
  [...markup.matchAll(/<b>\+<\/b><code>(.*?)<\/code>/gs)].map(([, code]) =>
    code
      .replace(/<\/?(ins|mark)>/g, '')
      .replace(
        /&(lt|gt|quot|amp|#x27|#x2F);/g,
        (_, name) => ({ lt: '<', gt: '>', quot: '"', amp: '&', '#x27': "'", '#x2F': '/' })[name],
      ),
  );

describe('the lines of a patch', () => {
  test.each([
    ['a carriage return', '// note\rreturn 0.3', '000D'],
    ['a line separator', '// note\u2028return 0.3', '2028'],
    ['an override of the direction', '/* \u202e } */ return 0.3', '202E'],
    ['a space of no width', 'is\u200bAdmin return 0.3', '200B'],
    ['a Hangul filler', 'const \u3164 = 1; return 0.3', '3164'],
    ['a tag character', 'a\u{e0041} return 0.3', 'E0041'],
    ['an escape', '\u001b[8m return 0.3', '001B'],
  ])('show %s, and what follows it', (_, line, code) => {
    expect(hasInvisible(line)).toBe(true);
    expect(drawn('', `${line}\n`)).toMatch(new RegExp(`<mark>⟦U\\+${code}⟧</mark>.*return 0\\.3`));
  });

  test('leave tabs, other scripts and emoji alone', () => {
    expect(spellOut('\tשלום é 日本 ❤️')).toBe('\tשלום é 日本 ❤️');
  });

  test('show line ends only where they differ', () => {
    const crlf = diffOf('a\r\nb\r\n', 'a\r\nc\r\n');
    expect([parseDiff(crlf).isCrlf, hasInvisible(crlf)]).toEqual([true, false]);
    expect(textOf(drawn('a\r\nb\r\n', 'a\r\nc\r\n'))).toEqual(['c']);
    expect(textOf(drawn('a\n', 'a\r\n'))).toEqual(['a␍']);
  });

  test('have all of any added text, and no markup of its making', () => {
    const pieces = [
      '<script>',
      '</code></div>',
      '<div class="x"><i>1</i><i>1</i>',
      '{{{x}}}',
      '$&',
      '&lt;',
      '"',
      '@@ -1 +1 @@',
      '++ b/f',
      '-- a/f',
      'diff --git a/g b/g',
      '\\ ',
      '\u202e',
      '\rx',
      ' ',
      'word',
    ];
    const line = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((parts) => parts.join(''));
    fc.assert(
      fc.property(fc.array(line, { minLength: 1 }), (lines) => {
        const markup = drawn('an old word\n', `${lines.join('\n')}\n`);
        expect(textOf(markup)).toEqual(lines.map(spellOut));
        expect(markup).not.toMatch(/<script|class="x"/);
      }),
    );
  });

  test('around a place keep their numbers', () => {
    const { parts } = parseDiff(diffOf('', 'line\n'.repeat(100)));
    const numbers = linesOf(only(parts, around(parts, new Set([1, 50, 52]), 1))).map(({ newNumber }) => newNumber);
    expect(numbers).toEqual([1, 2, 49, 50, 51, 52, 53]);
  });
});

describe('two attempts', () => {
  const fileOf = (base, text, rest = {}) => ({
    path: 'f',
    change: 'modified',
    cut: false,
    diff: diffOf(base, text),
    ...rest,
  });
  const patchOf = (files, not_kept = 0) => ({ commits: [], files, not_kept });

  test('differ by a patch that turns the one file into the other', () => {
    const base = Array.from({ length: 60 }, (_, index) => `line ${index}`);
    const edit = fc.tuple(fc.nat(60), fc.nat(2), fc.array(fc.constantFrom('a', 'b', ''), { maxLength: 2 }));
    const version = fc.tuple(fc.array(edit, { maxLength: 4 }), fc.boolean()).map(([edits, endsLine]) => {
      const lines = edits.reduce((all, [at, removed, added]) => all.toSpliced(at, removed, ...added), base);
      return lines.join('\n') + (endsLine ? '\n' : '');
    });
    const original = `${base.join('\n')}\n`;
    const attempt = (text) => patchOf(text === original ? [] : [fileOf(original, text)]);
    fc.assert(
      fc.property(version, version, (first, second) => {
        const { patch, notCompared } = interdiff(attempt(first), attempt(second));
        expect(notCompared).toEqual([]);
        expect(patch.files.reduce((text, { diff }) => applyPatch(text, diff), first)).toBe(second);
      }),
      { numRuns: 500 },
    );
  });

  test.each([
    ['another base', patchOf([fileOf('x\n', 'c\n', { diff: diffOf('x\n', 'c\n', 'fff') })])],
    ['a cut diff', patchOf([fileOf('a\n', 'c\n', { cut: true })])],
    ['a binary file', patchOf([fileOf('a\n', 'c\n', { diff: null })])],
    [
      'another mode',
      patchOf([
        fileOf('', '', { diff: diffOf('a\n', 'c\n').replace('index', 'old mode 100644\nnew mode 100755\nindex') }),
      ]),
    ],
    ['a file that may not have been kept', patchOf([], 1)],
  ])('are not compared by guessing, with %s', (_, later) => {
    expect(interdiff(patchOf([fileOf('a\n', 'b\n')]), later)).toMatchObject({
      patch: { files: [] },
      notCompared: ['f'],
    });
  });
});
