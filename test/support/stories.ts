import { expect } from 'vitest';
import { says, unique } from './product.ts';

const reason = 'on record';

/** Between them these take every command through the task workflow. Each ends its task and returns the id. */
export const STORIES = {
  async corrected({ create, ada, bob }) {
    const id = await create();
    await ada.claim(id);
    await ada.heartbeat(id);
    await bob.complete(id, { result: 'mine' }).catch(() => {});
    await ada.complete(id, { result: 'alpha' });
    await ada.complete(id, { result: 'alpha beta' });
    return id;
  },

  async signalled({ create, workflow, reaches }) {
    const id = await create();
    const partial = { agent: 'sig', result: 'alpha', request_id: 'one' };
    await workflow(id).signal('complete', 'malformed');
    await workflow(id).signal('complete', partial);
    await reaches(id, { state: 'correcting' });
    await workflow(id).signal('complete', partial);
    await workflow(id).signal('reload');
    await workflow(id).signal('complete', { agent: 'sig', result: 'nothing' });
    return id;
  },

  async abandoned({ create, ada, operator, reaches }) {
    const first = await create();
    const id = await create({ lease: '100ms', depends_on: [first] });
    await ada.complete(first, { result: 'alpha beta' });
    await ada.claim(id);
    await reaches(id, { state: 'pending' });
    await operator.reassign(id, { reason, agent: 'bob' });
    await operator.cancel(id, { reason });
    return id;
  },

  async overseen({ create, ada, operator, reaches, events }) {
    const id = await create({ criteria: [{ type: 'sql_count', query: 'select 1, 2', min: 1 }] });
    await ada.claim(id);
    await ada.block(id, { reason });
    await operator.retry(id, { reason });
    await ada.complete(id, { result: 'alpha' });
    expect(await events(id, 'check_error')).toHaveLength(2);
    await operator.amend(id, {
      reason,
      criteria: [{ type: 'sql_count', query: 'select count(*) from pg_sleep(20)', min: 1 }],
    });
    await operator.amend(id, { reason, criteria: [says('alpha'), { type: 'human_review' }] });
    await reaches(id, { escalations: [{ reason: 'needs_review' }] });
    await operator.approve(id, { reason });
    return id;
  },

  async late({ create, ada, db, operator, reaches }) {
    const table = unique('mirror');
    await db.query(`create table ${table} as select`);
    const id = await create({
      due: new Date(Date.now() + 1000).toISOString(),
      redo: 'manual',
      params: { rows: 1 },
      criteria: [
        says('alpha'),
        { type: 'sql_count', query: `select count(*) - {{params.rows}}::int from ${table}`, min: 0, within: '1h' },
      ],
    });
    await reaches(id, { escalations: [{ reason: 'overdue' }] });
    await ada.claim(id);
    await ada.complete(id, { result: 'nothing' });
    await operator.retry(id, { reason });
    await db.query(`delete from ${table}`);
    await ada.complete(id, { result: 'alpha', wait: 0 });
    await reaches(id, { waiting_until: expect.any(String) });
    await db.query(`insert into ${table} default values`);
    return id;
  },
};
