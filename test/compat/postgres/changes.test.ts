import { describe, expect, inject, test } from 'vitest';
import { withClient } from '../../../cli/dev/postgres.ts';
import { testChanges } from '../../support/change-cases.ts';
import { testHarmless } from '../../support/harmless-cases.ts';
import { startOldPostgres } from '../../support/old-postgres.ts';
import { startPgBouncer } from '../../support/pgbouncer.ts';
import { run, urlWith } from '../../support/source.ts';
import { testTrack } from '../../support/track-cases.ts';
import { addJournalRoles, createTrackedSource } from '../../support/tracked-source.ts';

const servers = [];
for (const major of [14, 15]) {
  const { url, bin } = await startOldPostgres(major);
  servers.push({ major, bin, ...(await addJournalRoles(url)) });
}

describe.each(servers)('Postgres $major', (server) => {
  testTrack(server);
  testChanges(server);
  testHarmless(server);
});

const direct = await addJournalRoles(inject('backends').postgresUrl);
const poolerPort = async (username) => {
  const settings = { server_idle_timeout: 2 };
  return new URL((await startPgBouncer(urlWith(direct.url, { username, password: 'secret' }), { settings })).url).port;
};
const [readerPort, agentPort] = [await poolerPort(direct.roles.reader), await poolerPort(direct.roles.agent)];

describe('behind PgBouncer in transaction mode', () => {
  testChanges({ ...direct, readerAt: { port: readerPort } });

  test('a label in the connection options is refused, and "set local" labels one transaction', async () => {
    const { urlOf, owner } = await createTrackedSource(direct);
    const url = urlWith(urlOf(direct.roles.agent), { port: agentPort });
    await expect(run(`${url}?options=-c%20countersign.task%3Dmine`, 'select')).rejects.toThrow('startup parameter');
    await withClient(url, async (client) => {
      await client.query(`begin; set local countersign.task = 'mine'; delete from customers where id = 1; commit`);
      await client.query('delete from customers where id = 2');
    });
    const { rows } = await owner('select label from countersign_journal.changes order by xid');
    expect(rows).toEqual([{ label: 'mine' }, { label: null }]);
  });
});
