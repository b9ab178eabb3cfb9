import { unique } from './product.ts';

export const VERIFIED = { verification_status: 'verified' };

/** Imports rows of an agent of their own, by default as done and never reviewed. The keys of `rows` end their ids. */
export async function importOldRows(operator, rows, agent = unique('agent')) {
  const id = (name) => `${agent}-${name}`;
  // One at a time, since the rows of one request are stored in any order.
  for (const [name, fields] of Object.entries(rows)) {
    const row = {
      id: id(name),
      title: 'Label new mail',
      status: 'done',
      agent_name: agent,
      last_result: 'alpha',
      ...fields,
    };
    const [outcome] = (await operator.importRows({ import_id: agent, rows: [row] })).items;
    if (outcome.outcome === 'refused') throw new Error(outcome.cause);
  }
  return { agent, id };
}
