import { describe, expect, test } from 'vitest';
import { outcomePayload } from '../../../operations/alerts/payloads.ts';
import { delegateTask } from '../../../operations/tasks/delegation.ts';
import { createLogger } from '../../../runtime/log.ts';
import { maskCredentials } from '../../../runtime/masking.ts';
import { copiesInLedger, copiesInTemporal } from '../../support/copies.ts';
import { rules, startModelServer } from '../../support/models.ts';
import { says, startProduct } from '../../support/product.ts';
import { ask, psql } from '../../support/psql.ts';
import { startReceiver, WEBHOOK_SECRET } from '../../support/receiver.ts';
import { createRepository } from '../../support/repository.ts';

// Made up, and put together here so that no scanner finds a credential in this file.
const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const SECRET = 'Zq7&w"x9<Kp2/vT5+mN8';
const NO_ERROR = { type: 'no_error' };

const [models, receiver] = [await startModelServer(), await startReceiver()];
const product = await startProduct({
  configure: () => ({
    COUNTERSIGN_MASK_INTAKE: 'false',
    COUNTERSIGN_ALLOW_COMMANDS: '1',
    COUNTERSIGN_COMMAND_ENV: 'DEPLOY,STAGE,APP_DB,SERVICE',
    SERVICE: '{"host":"db.internal","client_secret":"tulip-Orbit"}',
    DEPLOY: SECRET,
    STAGE: 'production',
    APP_DB: 'postgres://app:p%40ssw0rd@db/app',
    COUNTERSIGN_WEBHOOK_URL: `${receiver.url}/webhook`,
    COUNTERSIGN_WEBHOOK_SECRET: WEBHOOK_SECRET,
    COUNTERSIGN_SLACK_WEBHOOK_URL: `${receiver.url}/slack`,
    LANGFUSE_BASE_URL: `${receiver.url}/langfuse`,
    LANGFUSE_PUBLIC_KEY: 'public',
    LANGFUSE_SECRET_KEY: 'private',
    COUNTERSIGN_JUDGE: 'openai',
    COUNTERSIGN_JUDGE_MODEL: 'a-model',
    COUNTERSIGN_JUDGE_URL: models.url,
    COUNTERSIGN_EMBEDDING_URL: models.url,
    COUNTERSIGN_EMBEDDING_MODEL: 'an-embedder',
  }),
});
const masking = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: '1' }),
});
const { operator, ada, bob, create, look, workspace } = product;
models.answer = (request) => {
  if (request.body.input) return { vectors: request.body.input.map(() => [1, 0]) };
  return request.body.tools ? { calls: [['cannot_tell', { reason: 'No' }]] } : rules('pass')(request);
};

describe("the worker's secrets", () => {
  test.each([
    ['echo "$DEPLOY in $STAGE"', '[secret] in production'],
    ['printf %s "$DEPLOY" | base64', '[secret]='],
    ['printf %s~ "$DEPLOY" | base64', '[secret]h+'],
    ['printf :%s "$DEPLOY" | base64', 'Ol[secret]'],
    ['printf u:%s "$DEPLOY" | base64', 'dTp[secret]A=='],
    ['printf %048d%s 0 "$DEPLOY" | base64', `${'MDAw'.repeat(16)}[secret]=`],
    ['node -p "JSON.stringify(process.env.DEPLOY) + encodeURIComponent(process.env.DEPLOY)"', '"[secret]"[secret]'],
    ['echo "$APP_DB has p@ssw0rd"', '[secret] has [secret]'],
    [`node -p "Object.values(JSON.parse(process.env.SERVICE)).join(' ')"`, 'db.internal [secret]'],
    ['printf %.5s "$DEPLOY"; sleep 0.2; echo "$DEPLOY" | cut -c6-', '[secret]'],
    // Only the last 300 characters are shown, which would start inside the secret.
    ['printf "%s%0290d" "$DEPLOY" 0', `[secret]${'0'.repeat(290)}`],
  ])('are masked in the output of %s', async (run, shown) => {
    expect((await look({ type: 'command', run })).observed).toBe(`exit code 0: ${shown}`);
  });

  test('do not change whether a check passes', async () => {
    expect((await look({ type: 'command', run: 'echo "$DEPLOY"', output_contains: 'Zq7&w' })).status).toBe('pass');
  });

  test("are masked in a test's message and in the output of a set-up", async () => {
    const failing = `require('node:test')('logs in', () => { throw new Error('denied for ' + process.env.DEPLOY); });`;
    const repository = createRepository(workspace, { 'login.test.js': failing });
    const run = 'node --test --test-reporter=junit --test-reporter-destination=junit.xml';
    const id = await create({ criteria: [{ type: 'junit', run, report: 'junit.xml' }], workspace: repository.name });
    await ada.claim(id);
    expect((await ada.complete(id, { result: 'done', wait: 60 })).feedback[0].observed).toContain(
      'denied for [secret]',
    );

    const terms = { commit: true, setup: 'echo "$DEPLOY"; false', workspace: createRepository(workspace).name };
    expect((await look({ type: 'command', run: 'true' }, '', terms)).observed).toContain('[secret]');
    expect(await copiesInLedger(product, 'Kp2/vT5')).toEqual([]);
    expect(await copiesInTemporal(product, 'Kp2/vT5')).toEqual([]);
  });
});

describe('known shapes', () => {
  const letters = (length) => ''.padEnd(length, 'a1B2');
  const pem = (kind, body) => `-----BEGIN ${kind} KEY-----\n${body}\n-----END ${kind} KEY-----`;
  const key = pem('PRIVATE', `MI${'Ab9+'.repeat(40)}`);
  test.each([
    [`${TOKEN} and 令牌${TOKEN}`, '[secret] and 令牌[secret]'],
    ...[
      `github_pat_${letters(22)}_${letters(59)}`,
      `sk-ant-api03-${letters(93)}AA`,
      `sk-proj-${letters(74)}T3Blbk${'FJ'}${letters(74)}`,
      `sk-${letters(20)}T3Blbk${'FJ'}${letters(20)}`,
      `lin_api_${letters(40)}`,
      `npm_${letters(36)}`,
      `ops_ey${letters(600)}fQ==`,
      `SG.${letters(22)}.${letters(43)}`,
      `shpat_${letters(32)}`,
      `https://hooks.slack.com/services/T${letters(8)}/B${letters(8)}/${letters(24)}`,
      ['sk', 'live', letters(24)].join('_'),
      pem('RSA PRIVATE', `${letters(64)}\n${letters(64)}\n${letters(6)}==`).replaceAll('\n', "\\n' +\n+   '"),
      pem('RSA PRIVATE', `${letters(64)}\n${letters(64)}`).replaceAll('\n', '\n  12 | '),
      pem('EC PRIVATE', `MHc${letters(61)}\n${letters(36)}`),
      pem('OPENSSH PRIVATE', `${letters(70)}\r\n${letters(6)}==`),
    ].map((token) => [`Used ${token}, twice`, 'Used [secret], twice']),
    [`${key.slice(0, 100)}… and more`, '[secret]… and more'],
    [`AWS_SECRET_ACCESS_KEY=${'wJal9'.repeat(8)} is set`, 'AWS_SECRET_ACCESS_KEY=[secret] is set'],
    [`${['xoxb', '1234567890', 'abcDEF123'].join('-')}.`, '[secret].'],
    [`key: ${key}\nend`, 'key: [secret]\nend'],
    [`cs_${'a1B'.repeat(14)}x`, '[secret]'],
    ['{"url":"postgres://app:s3cr3t@db/app","rows":3}', '{"url":"postgres://app:[secret]@db/app","rows":3}'],
    ['postgres://app@azure:s3cr3t@db', 'postgres://app@azure:[secret]@db'],
    ['Cannot reach redis://:s3cr…', 'Cannot reach redis://:[secret]…'],
    [
      'jdbc:postgresql://db/app?user=app&password=s3cr3t&ssl=true',
      'jdbc:postgresql://db/app?user=app&password=[secret]&ssl=true',
    ],
    ['host=db user=app password=s3cr3t dbname=app', 'host=db user=app password=[secret] dbname=app'],
    ["user=app password='two words'", "user=app password='[secret]'"],
    ['Server=db;Uid=app;Pwd=s3cr3t;', 'Server=db;Uid=app;Pwd=[secret];'],
    ['PGPASSWORD=s3cr3t psql', 'PGPASSWORD=[secret] psql'],
    ["{'Authorization': 'Bearer a1b2c3d4e5'}", "{'Authorization': 'Bearer [secret]'}"],
    [`\u001b[31m${TOKEN}`, '\u001b[31m[secret]'],
  ])('%j is masked', (text, masked) => {
    expect(maskCredentials(text)).toBe(masked);
    expect(maskCredentials(masked)).toBe(masked);
  });

  test.each([
    [{ aws_secret_access_key: 'wJal9'.repeat(8) }, { aws_secret_access_key: '[secret]' }],
    [{ npmrc: '//registry/:_authToken=s3cr3t' }, { npmrc: '//registry/:_authToken=[secret]' }],
    [
      { site: 'https://example.com', git: `https://${'0a1b'.repeat(10)}:x-oauth-basic@github.com/a` },
      { site: 'https://example.com', git: 'https://[secret]:[secret]@github.com/a' },
    ],
    [{ log: `used\n${TOKEN}\n` }, { log: 'used\n[secret]\n' }],
    [{ key: `${key}\n` }, { key: '[secret]\n' }],
    [
      { private_key_id: '0a1b'.repeat(10), private_key: key, project_id: 'shop' },
      { private_key_id: '[secret]', private_key: '[secret]', project_id: 'shop' },
    ],
    [{ inner: '{"url":"postgres:\\/\\/app:s3cr3t@db"}' }, { inner: '{"url":"postgres:\\/\\/app:[secret]@db"}' }],
  ])('the JSON %j stays JSON', (given, masked) => {
    expect(JSON.parse(maskCredentials(JSON.stringify({ ...given, id: 7 })))).toEqual({ ...masked, id: 7 });
  });

  test.each([
    'postgres://app:{password}@db/app',
    `commit ${'0a1b'.repeat(10)}`,
    'http://localhost:80/a@b',
    'http://localhost:8080?email=jane@example.com',
    "['http://localhost:3000','jane@example.com']",
    `docker://alpine:3.20@sha256:${'0a1b'.repeat(16)}`,
    `cs_test_${'a1B2'.repeat(14)}`,
    'xapp-release-2',
    'highs_and_lows_of_the_quarter_by_region_and_product',
    'npm_package_config_name_of_the_release_branch',
    pem('PRIVATE', 'your key here'),
    'connect(user=user, password=password)',
    'The header is Authorization: Bearer followed by the token',
  ])('%j stays', (text) => expect(maskCredentials(text)).toBe(text));

  test('reach no channel, model, search or log, though the ledger has them with COUNTERSIGN_MASK_INTAKE=false', async () => {
    const failing = await create({ criteria: [NO_ERROR, says('Error')], max_attempts: 1 });
    await ada.complete(failing, { result: `Error: ${TOKEN} was refused` });
    const judged = await create({ criteria: [{ type: 'llm_eval', prompt: 'It is polite' }] });
    await ada.complete(judged, { result: `Please use ${TOKEN}` });
    await operator.draft({ text: `Log in with ${TOKEN}` });

    const sent = (to) => receiver.requests.filter(({ path, body }) => path.includes(to) && body.includes(failing));
    for (const to of ['webhook', 'slack', 'langfuse']) await expect.poll(() => sent(to)[0]?.body).toContain('[secret]');
    await expect.poll(async () => JSON.stringify(await bob.search('refused'))).toContain('[secret] was refused');
    const asked = JSON.stringify(models.requests);
    for (const words of ['Please use [secret]', 'masked for you only', 'Log in with [secret]', '[secret] was refused'])
      expect(asked).toContain(words);
    const lines = [];
    createLogger({}, { write: (line) => lines.push(JSON.parse(line)) }).warn(`no access with ${TOKEN}`);
    expect(lines).toMatchObject([{ msg: 'no access with [secret]' }]);
    expect(JSON.stringify([receiver.requests, models.requests, await bob.search('refused')])).not.toContain(TOKEN);
    expect((await operator.get(failing)).last_result).toContain(TOKEN);
  });

  test('are not stored by default, whichever way they come in', async () => {
    const { operator, ada, db, create, reaches, workflow } = masking;
    const text = `alpha ${TOKEN}`;
    const prints = { type: 'command', run: `printf 'gh%s' ${TOKEN.slice(2)}; false` };
    const id = await create({ title: text, description: text, criteria: [says('alpha'), prints], max_attempts: 5 });
    await ada.claim(id);
    await ada.check(id, { result: text });
    await ada.turnBack(id, { result: text, failed: [{ name: 'a', expected: 'b', observed: text }] });
    await ada.complete(id, { result: text });
    await db.query(`select countersign.complete_task($1, $2, 'ada')`, [id, text]);
    await reaches(id, { attempts: 2, state: 'correcting' });
    expect(await copiesInTemporal(masking, TOKEN)).toEqual([]);

    await workflow(id).signal('complete', { agent: 'ada', result: text });
    await reaches(id, { attempts: 3, state: 'correcting', last_result: 'alpha [secret]' });
    await ada.block(id, { reason: text });
    await operator.decideMany('cancel', { state: 'correcting' }, { reason: text });
    await operator.importRows({
      import_id: 'old',
      rows: ['done', 'pending'].map((status) => ({ id: status, title: text, status, last_result: text })),
    });
    await operator.importRows({
      import_id: 'recurring',
      rows: [
        {
          id: 'again',
          title: 'Again',
          status: 'pending',
          last_result: text,
          cron: '@yearly',
          acceptance_criteria: [says('alpha')],
        },
      ],
    });
    const spec = { title: text, description: text, criteria: [says('alpha')] };
    await operator.apply({ tasks: [{ ...spec, id: 'file' }], routines: [{ ...spec, id: 'yearly', cron: '@yearly' }] });
    await psql(
      masking.env.DATABASE_URL,
      ask(`create('${JSON.stringify({ ...spec, id: 'sql' })}', 'planner')`) +
        ask(`claim('sql', 'ada')`) +
        ask(`block('sql', '${text}', 'ada')`),
    );
    expect(await operator.get('sql')).toMatchObject({ title: 'alpha [secret]', stop_reason: 'alpha [secret]' });
    expect((await operator.create(spec)).warnings).toContainEqual(expect.stringContaining('The agent reads [secret]'));
    const subscriber = { workflow_id: 'theirs', signal: 'ended', run_started_at: new Date().toISOString() };
    await delegateTask(masking.services, spec, subscriber);
    expect(await copiesInLedger(masking, TOKEN)).toEqual([]);
  });

  test("are masked in the outcome for a user's workflow, also where its title is cut", () => {
    const task = { task_id: 'a', state: 'verified', title: `${'x'.repeat(180)} ${TOKEN}`, feedback: [] };
    expect(outcomePayload({}, { task, result: `Used ${TOKEN}` })).toMatchObject({
      title: `${'x'.repeat(180)} [secret]`,
      result: 'Used [secret]',
    });
  });
});
