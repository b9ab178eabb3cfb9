import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FAULT_KINDS, PARTS } from '../../scripts/chaos/faults.ts';
import { startLink } from '../../scripts/chaos/proxy.ts';
import { seededRandom } from '../../scripts/chaos/random.ts';
import { planFaults } from '../../scripts/chaos/schedule.ts';

describe('the plan of faults', () => {
  const plan = (count, kinds = FAULT_KINDS, seed = '1') => planFaults(count, kinds, seededRandom(seed));
  const kindsOf = (faults) => faults.map(({ kind }) => kind);

  test('as many faults as there are kinds have every kind', () => {
    expect(kindsOf(plan(FAULT_KINDS.length)).sort()).toEqual(FAULT_KINDS.toSorted());
  });

  test('a long run has one upgrade, only kills before it, and each signal for each part', () => {
    const faults = plan(200);
    expect(faults).toHaveLength(200);
    expect(kindsOf(faults.slice(0, 11))).toEqual([...Array(10).fill('kill'), 'upgrade']);
    expect(kindsOf(faults.slice(11))).not.toContain('upgrade');
    for (const kind of ['kill', 'term', 'pause']) {
      expect(new Set(faults.filter((fault) => fault.kind === kind).map(({ part }) => part))).toEqual(new Set(PARTS));
    }
  });

  test('it has only the chosen kinds, and the seed decides it', () => {
    expect(kindsOf(plan(3, ['kill']))).toEqual(['kill', 'kill', 'kill']);
    expect(kindsOf(plan(3, ['upgrade']))).toEqual(['upgrade']);
    expect(plan(3, [])).toEqual([]);
    expect(plan(20)).toEqual(plan(20));
    expect(plan(20)).not.toEqual(plan(20, FAULT_KINDS, '2'));
  });
});

describe('the proxy', () => {
  async function startEcho() {
    const heard = [];
    const server = createServer((socket) =>
      socket
        .on('error', () => {})
        .on('data', (data) => heard.push(String(data)) && socket.write(data))
        .on('close', () => heard.push('closed')),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const link = await startLink(server.address().port);
    onTestFinished(() => {
      link.close();
      server.close();
    });
    const dial = () => connect(link.port, '127.0.0.1').on('error', () => {});
    const ask = async (socket, text) => socket.write(text) && String((await once(socket, 'data'))[0]);
    const open = dial();
    expect(await ask(open, 'before')).toBe('before');
    return { link, heard, open, dial, ask };
  }

  test('a cut closes both ends', async () => {
    const { link, heard, open, dial, ask } = await startEcho();
    const end = link.interrupt('cut');
    await expect.poll(() => [open.closed, heard.at(-1)]).toEqual([true, 'closed']);
    end();
    expect(await ask(dial(), 'after')).toBe('after');
  });

  test('a stall delivers late', async () => {
    const { link, heard, open, ask } = await startEcho();
    const end = link.interrupt('stall');
    const answer = ask(open, 'late');
    const other = await startEcho();
    await other.ask(other.open, 'meanwhile');
    expect(heard).toEqual(['before']);
    end();
    expect(await answer).toBe('late');
  });

  test('a silent connection passes on neither data nor its end, while new ones work', async () => {
    const { link, heard, open, dial, ask } = await startEcho();
    link.interrupt('silence')();
    await once(open.end('lost'), 'close');
    expect(await ask(dial(), 'after')).toBe('after');
    expect(heard).toEqual(['before', 'after']);
  });
});
