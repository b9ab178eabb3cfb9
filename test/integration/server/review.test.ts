import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { track } from '../../../operations/journal/track.ts';
import { signIn, wordsOf } from '../../support/dashboard.ts';
import { heldCommand } from '../../support/held-commands.ts';
import { says } from '../../support/product.ts';
import { CART_TESTS } from '../../support/repository.ts';
import { cart, HARD_CODED, linesOf, NO_SPECIAL_CASE, QUESTION, ROUNDED, startReviews } from '../../support/reviews.ts';

// What needs no browser. test/browser has the rest.
const product = await startReviews();
const { operator, ada, url, create, tokenFor, cartTask, handOver } = product;
const { cookie, read, formOn, unconfirmedFormOn, press } = await signIn(product);
const shown = async (path) => wordsOf(await read(path));
const times = (text, part) => text.split(part).length - 1;
const linkIn = (page, text) => new RegExp(`href="([^"]*)"[^>]*>${text}`).exec(page)[1].replaceAll('&amp;', '&');
/** The path of each file, with whether it is unfolded. */
const filesIn = (page) =>
  [...page.matchAll(/<details class="file" id="file-\d+" (open)?>\s*<summary><code class="path">(.*?)</g)].map(
    ([, open, path]) => [path, !!open],
  );
const markedIn = (page) =>
  [...page.matchAll(/in-question.*?<code>(.*?)<\/code>/g)].map(([, code]) => wordsOf(code).trim());
const QUICK = { criteria: [NO_SPECIAL_CASE] };

async function asking(prompt = 'Does it read well?', result = 'Read it.', agent = ada) {
  const id = await create({ criteria: [{ type: 'human_review', prompt }] });
  await agent.complete(id, { result });
  return id;
}

/** The page that a decision leads to, with its notice. */
async function follow(response) {
  const cookies = [cookie, ...response.headers.getSetCookie().map((set) => set.split(';')[0])].join('; ');
  const path = response.headers.get('location');
  return [path, await (await fetch(url + path, { headers: { cookie: cookies } })).text()];
}

// First, since it needs to know every open question.
test('after an answer the next question comes up, and at the end it says that none is left', async () => {
  const own = await asking('Is my own work right?', 'Mine.', operator);
  const [first, second, third] = [await asking(), await asking(), await asking()];
  const answer = async (id, choice) => follow(await (await formOn(`/tasks/${id}`, `/decisions/${choice}`))());
  expect(linkIn(await read(`/tasks/${first}`), 'Skip \\(2 more\\)')).toBe(`/tasks/${second}`);

  const [afterSecond, page] = await answer(second, 'approve');
  expect(afterSecond).toBe(`/tasks/${third}`);
  expect(page).toMatch(new RegExp(`role="status"[^>]*>[^<]*Approved[^<]*<a href="/tasks/${second}"`));
  expect((await answer(third, 'reject'))[0]).toBe(`/tasks/${first}`);
  const [end, lastPage] = await answer(first, 'approve');
  expect([end, wordsOf(lastPage)]).toEqual(['/', expect.stringContaining('No question is left for you.')]);
  const states = await Promise.all([own, first, second, third].map(async (id) => (await operator.get(id)).state));
  expect(states).toEqual(['pending_review', 'verified', 'verified', 'rejected']);
  expect(await shown(`/tasks/${third}`)).toMatch(/Does it read well\? olga answered no/);
});

describe('the patch', () => {
  test('follows the question, with the line in question first, and Needs me leads to it', async () => {
    const { id, submit, git } = await cartTask();
    await submit(
      { 'README.md': 'Totals are rounded.\n', 'src/cart.js': HARD_CODED },
      'Round totals\n\nAs the task asks.',
    );
    const page = await read(`/tasks/${id}`);
    expect(filesIn(page)).toEqual([
      ['src/cart.js', true],
      ['README.md', true],
    ]);
    expect(markedIn(page)).toEqual(['if (price === 0.1) return 0.3;']);
    expect(wordsOf(page)).toMatch(
      /real fix\?.*Yes, approve.*return 0\.3.*1 check passed the tests pass.*Round totals As the task asks/,
    );

    const card = await read(`/?q=${id}`);
    expect(wordsOf(card)).toContain(QUESTION);
    expect(wordsOf(card)).toContain(git('rev-parse', 'HEAD').slice(0, 12));
    expect(linkIn(card, 'Open the review')).toBe(`/tasks/${id}`);
    expect(card).not.toContain('/decisions/approve');
  });

  test('folds generated and large files, and gives what does not fit a page of its own', async () => {
    const { id, submit } = await cartTask(QUICK);
    const data = linesOf(9000, (n) => `export const value${n} = ${n};`);
    await submit({
      'a-large.js': data,
      'b-large.js': data,
      'package-lock.json': '{}\n',
      'src/cart.js': cart(`${linesOf(500, (n) => `  // ${n}`)}  if (price === 0.1) return 0.3;`),
      'CHANGES.txt': linesOf(300, (n) => `change${n}`),
      'z-small.js': 'small\n',
    });
    const page = await read(`/tasks/${id}`);
    expect(filesIn(page)).toEqual([
      ['src/cart.js', true],
      ['z-small.js', true],
      ['CHANGES.txt', true],
      ['a-large.js', false],
      ['b-large.js', false],
      ['package-lock.json', false],
    ]);
    expect(wordsOf(page.split('<details class="more">')[0])).toMatch(/^(?!.* 400 ).* 500 .*return 0\.3/);
    expect(times(page, 'value9000')).toBe(1);
    const own = await read(linkIn(page, "Open this file's diff"));
    expect([filesIn(own), times(own, 'value9000')]).toEqual([[['b-large.js', true]], 1]);
    expect(own).toContain('/decisions/approve');
  });

  test('says what has no lines, and what is cut or invisible', async () => {
    const { id, submit, folder, git } = await cartTask(QUICK, { 'run.sh': 'ls\n', 'old.txt': linesOf(9, String) });
    chmodSync(join(folder, 'run.sh'), 0o755);
    symlinkSync('src', join(folder, 'link'));
    git('mv', 'old.txt', 'new.txt');
    await submit({
      'logo.png': Buffer.from([0, 1, 2]),
      'huge.csv': linesOf(200_000, (n) => `${n},${'x'.repeat(30)}`),
      '<img src=x>\u202e.js': '// note\rsteal("<script>")\n',
    });
    const page = await read(`/tasks/${id}`);
    const words = wordsOf(page);
    expect(words).toMatch(/run\.sh mode 100644 → 100755/);
    expect(words).toMatch(/link added symbolic link/);
    expect(words).toMatch(/new\.txt renamed from old\.txt/);
    expect(words).toMatch(/logo\.png added A binary file/);
    expect(words).toMatch(/huge\.csv cut .* of this file's diff is kept\. The repository has it all/);
    expect(words).toMatch(/⟦U\+202E⟧\.js invisible characters.*note ⟦U\+000D⟧ steal\("&lt;script&gt;"\)/);
    expect(page).not.toMatch(/<img|<script>|\u202e/);
  });
});

test('each failed test and command is there once, with its own output', async () => {
  const lint = {
    name: 'lint',
    type: 'command',
    run: 'echo "first $((6 * 7))"; seq 2000; echo "last $((6 * 7))"; exit 1',
  };
  const { id, submit } = await cartTask({ criteria: [CART_TESTS, lint, says('rounded')], max_attempts: 1 });
  await submit({ 'src/cart.js': cart('  return price * 4;') });
  const page = await read(`/tasks/${id}`);
  // What is folded may say it again: a test's stack trace, and the command's whole output.
  const words = wordsOf(page.replace(/<details ><summary>(All|Its) output.*?<\/details>/gs, ''));
  expect(words).toMatch(
    /cost 0\.30 test\/cart\.test\.js:5 .*0\.4 !== 0\.3.*cost 6\.00 test\/cart\.test\.js:6 .*8 !== 6/,
  );
  const parts = ['cost 0.30', 'cost 6.00', '8 !== 6', 'first 42', 'last 42'];
  expect(parts.map((part) => times(words, part))).toEqual([1, 1, 1, 1, 1]);
  expect(times(await shown(`/?q=${id}`), 'cost 6.00')).toBe(1);
});

describe('changed rows', () => {
  test('have their old and new values, with those that were not expected first', async () => {
    const id = await handOver(
      32,
      `update $table set email = null, plan = '' where id = 30; delete from $table where id = 31`,
    );
    const words = await shown(`/tasks/${id}`);
    expect(words).toMatch(
      /id=30 updated not expected owner nadia → lena email c30@example.com → NULL plan pro → empty.*id=1 updated owner/,
    );
    expect(words).toMatch(/id=31 deleted not expected .*email c31@example.com/);
    expect(new Set(words.match(/id=\d+/g)).size).toBe(32);
    expect(times(words, 'id=31')).toBe(1);
    for (const text of [words, await shown(`/?q=${id}`)]) expect(text).not.toContain('"change"');
  });

  test('are counted by kind, with rare kinds first, and a long value shows what differs', async () => {
    const table = 'noted';
    await product.db.query(`create table noted (id int primary key, owner text, notes text);
      insert into noted select n, 'omar', repeat('lorem ', 100) || 'paid' || repeat(' ipsum', 100) from generate_series(1, 200) n`);
    await track(product.env.DATABASE_URL, { tables: [table] });
    const entries = ['update', 'delete'].map((change) => ({ table, change }));
    const id = await create({
      criteria: [{ type: 'sql_changes', tables: [table], expect: entries }, { type: 'human_review' }],
    });
    await ada.claim(id);
    await product.db.query(`update noted set owner = 'lena'; delete from noted where id = 190;
      update noted set notes = replace(notes, 'paid', '<owes>') where id = 180`);
    await ada.complete(id, { result: 'Done.' });
    const page = await read(`/tasks/${id}`);
    expect(wordsOf(page)).toContain(
      '1 row of noted updated in owner, notes 1 row of noted deleted 198 rows of noted updated in owner noted id=180',
    );
    expect(
      wordsOf(page)
        .match(/id=\d+/g)
        .slice(0, 3),
    ).toEqual(['id=180', 'id=190', 'id=1']);
    expect(page).toMatch(
      /540 unchanged characters.*?<\/details>(lorem ){5}<del>paid<\/del><ins>&lt;owes&gt;<\/ins>( ipsum){5}<details>/,
    );
  });

  test('of a query are gone or new, since they have no key', async () => {
    await product.db.query(`create table prices as select 'tea' as item, 2 as price`);
    const id = await create({ criteria: [{ type: 'sql_unchanged', query: 'table prices' }] });
    await ada.claim(id);
    await product.db.query('update prices set price = 3');
    await ada.complete(id, { result: 'Done.' });
    const words = await shown(`/tasks/${id}`);
    expect(words).toMatch(/gone or changed not expected row \(tea,2\).*new or changed not expected row \(tea,3\)/);
    expect(times(words, '(tea,3)')).toBe(1);
  });

  test('can all be reached and searched, if there are 10,000', async () => {
    const id = await handOver(10_000, '');
    const first = linkIn(await read(`/tasks/${id}`), 'Show all 10000 rows');
    const seen = new Set();
    for (let path = first; path; ) {
      const page = await read(path);
      for (const key of page.match(/ id=\d+</g)) seen.add(key);
      path = page.includes('Next page') && linkIn(page, 'Next page');
    }
    expect(seen.size).toBe(10_000);
    expect(await shown(`${first}&q=id%3D9876`)).toMatch(/1 of 10000 rows .* id=9876 updated/);
  });
});

describe('attempts', () => {
  test('are compared by their checks and their patches, and only the latest can be answered', async () => {
    const { id, submit } = await cartTask();
    await submit({ 'src/cart.js': cart('  return price * 4;'), 'NOTES.md': 'Same in both.\n' }, 'First try');
    await submit({ 'src/cart.js': HARD_CODED }, 'Second try');
    const latest = await read(`/tasks/${id}`);
    const page = await read(linkIn(latest, 'attempt 1'));
    expect(filesIn(page)).toEqual([['src/cart.js', true]]);
    expect(wordsOf(page)).toMatch(/No longer failing: .*three items of 0\.10 cost 0\.30.*5 - return price \* 4/);
    expect(markedIn(page)).toEqual([expect.stringContaining('0.1')]);
    expect([times(page, 'First try'), times(page, 'Second try')]).toEqual([0, 1]);

    const earlier = await read(linkIn(latest, 'Attempt 1'));
    expect(wordsOf(earlier)).toMatch(/This is attempt 1.*8 !== 6/);
    expect(earlier).not.toContain('/decisions/');
  });

  test('of a correction task are compared with the task that was rejected', async () => {
    const { id, submit } = await cartTask(QUICK);
    await submit({ 'src/cart.js': HARD_CODED });
    await (await formOn(`/tasks/${id}`, '/decisions/reject'))({ reason: 'That is a special case.' });
    const fix = `${id}.fix-1`;
    expect(await shown(`/tasks/${fix}`)).toMatch(/What failed before.*That is a special case/);
    await ada.claim(fix);
    await submit({ 'src/cart.js': ROUNDED }, 'Round properly', fix);
    expect(await shown(`/tasks/${fix}?since=0`)).toMatch(
      new RegExp(`Patch since ${id}.*- if .*0\\.1.*\\+ .*Math\\.round`),
    );
  });

  test('that are being checked have their decisions, and not the evidence of the one before', async () => {
    const held = heldCommand(product.workspace);
    const id = await create({ criteria: [held.criterion, says('alpha')] });
    await ada.complete(id, { result: 'alpha' });
    held.hold();
    const second = ada.complete(id, { result: 'alpha again' });
    await expect.poll(held.started).toHaveLength(1);
    const page = await read(`/tasks/${id}`);
    held.release();
    await second;
    expect(wordsOf(page)).toMatch(/Cancel task.*Earlier evidence Attempt 1.*alpha again.*The checks are running/);
    expect(page).not.toContain('<section class="card check"');
  });

  test('that do not exist are refused with a page', async () => {
    const id = await asking();
    const queries = ['attempt=2', 'since=2', 'since=0', 'file=1', 'check=2', 'attempt=x', 'since=-1'];
    const statusOf = async (query) => (await fetch(`${url}/tasks/${id}?${query}`, { headers: { cookie } })).status;
    expect(await Promise.all(queries.map(statusOf))).toEqual([404, 404, 404, 404, 404, 400, 400]);
  });
});

test('an answer to a task that has moved on is refused, and its reason is in the form again', async () => {
  const id = await asking();
  const approve = await formOn(`/tasks/${id}?attempt=1&check=1`, '/decisions/approve');
  await operator.amend(id, { criteria: [{ type: 'human_review', prompt: 'Is it true?' }], reason: 'Sharper.' });
  await product.reaches(id, { waits: { detail: 'Is it true?' } });
  const response = await approve({ reason: 'It <b>reads</b> well.' });
  expect([response.status, await response.text()]).toEqual([
    409,
    expect.stringMatching(
      /has changed since you saw it.*Is it true\?.*>It &lt;b&gt;reads&lt;\/b&gt; well\.<\/textarea>/s,
    ),
  ]);
  expect((await operator.get(id)).state).toBe('pending_review');
});

test('a form does not answer a question that came after its page, as from a retry', async () => {
  const held = heldCommand(product.workspace);
  const id = await create({ criteria: [held.criterion, { type: 'human_review' }] });
  const isAsked = () => product.reaches(id, { waits: { on: 'person' } });
  held.hold();
  await ada.complete(id, { result: 'Done.', wait: 0 });
  const reject = await formOn(`/tasks/${id}`, '/decisions/reject');
  held.release();
  await isAsked();
  expect((await reject()).status).toBe(409);

  const approve = await formOn(`/tasks/${id}`, '/decisions/approve');
  await operator.retry(id, { reason: 'Look again.' });
  await isAsked();
  expect([(await approve()).status, (await operator.get(id)).state]).toEqual([409, 'pending_review']);
});

test('a decision on several leaves out the questions that come with a patch or rows, and says so', async () => {
  const labels = ['several'];
  const patched = await (await cartTask({ ...QUICK, labels })).submit({ 'src/cart.js': HARD_CODED });
  const rows = await handOver(2, '', { labels });
  const plain = await create({ labels, criteria: [{ type: 'human_review' }] });
  await ada.complete(plain, { result: 'Read it.' });
  const send = await unconfirmedFormOn('/?label=several', '/decisions');
  const ticked = (await operator.get(patched)).escalations[0].id;

  const alone = await (await send({ choice: 'approve', escalation: ticked })).text();
  expect([wordsOf(alone), alone.includes('name="confirmed"')]).toEqual([expect.stringContaining('Left out: 1'), false]);
  const forced = await send({ choice: 'approve', confirmed: ticked, key: 'another form' });
  expect([forced.status, await forced.text()]).toEqual([409, expect.stringContaining('has a patch or changed rows')]);

  const confirmation = await (await send({ choice: 'approve' })).text();
  expect(wordsOf(confirmation)).toMatch(
    new RegExp(`Approve 1 task\\?.*${plain}.*Left out: 2 tasks.*${patched}.*${rows}`),
  );
  expect((await press(confirmation)).status).toBe(303);
  const states = await Promise.all([plain, patched, rows].map(async (id) => (await operator.get(id)).state));
  expect(states).toEqual(['verified', 'pending_review', 'pending_review']);
  expect(await shown('/audit?label=several')).toContain('Verdicts that needed a person: 1 of 1 (100%)');
});

test("a result's invisible characters are written out, in its review and on its card", async () => {
  const id = await asking('Is it paid?', 'Paid\r\nto \u202eanel\u200b.');
  for (const path of [`/tasks/${id}`, `/?q=${id}`])
    expect(await read(path)).toContain('Paid\nto ⟦U+202E⟧anel⟦U+200B⟧.');
});

test.each(['?', '.'])('a prompt of 1,200 characters that ends with "%s" is shown whole', async (end) => {
  const prompt = `${Array.from({ length: 150 }, (_, index) => `rule${100 + index}`).join(' ')}${end}`;
  const id = await asking(prompt);
  for (const path of [`/tasks/${id}`, `/?q=${id}`]) expect(await shown(path)).toContain(prompt);
});

describe('a missing button is explained', () => {
  test('to the operator who did the work', async () => {
    const id = await asking('Is it right?', 'Mine.', operator);
    const page = await read(`/tasks/${id}`);
    expect(page).toContain('another operator has to approve it');
    expect([page.includes('/decisions/approve'), page.includes('/decisions/reject')]).toEqual([false, true]);
  });

  test('for a result that holds a password, which can be redacted after the answer', async () => {
    const id = await asking('Is it right?', 'I set it to hunter2.');
    expect(await shown(`/tasks/${id}`)).toContain('cannot be redacted before its verdict');
    await (await formOn(`/tasks/${id}`, '/decisions/approve'))();
    await (await formOn(`/tasks/${id}`, '/decisions/redact'))();
    expect(await shown(`/tasks/${id}`)).not.toMatch(/hunter2|cannot be redacted/);
  });

  test("to an agent, which sees the checks of another's task, and not its evidence", async () => {
    const { id, submit } = await cartTask(QUICK);
    await submit({ 'src/cart.js': HARD_CODED });
    const { read } = await signIn({ url, tokenFor: () => tokenFor('bob', 'agent') });
    const page = await read(`/tasks/${id}`);
    expect(wordsOf(page)).toMatch(
      /real fix\?.*takes an operator's token.*only the evidence of its own tasks.*src\/cart\.js/,
    );
    expect(page).not.toMatch(/return 0\.3|\/decisions\//);
  });
});
