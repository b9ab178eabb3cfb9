import { unique } from './product.ts';

export const VERIFIED = { verification_status: 'verified' };

/** Imports rows of an agent of their own, by default as done and never reviewed. The keys of `rows` end their ids. */
export async function importOldRows(operator, rows, agent = unique('agent')) {
  const id = (name) => `${agent}-${name}`;
  const { items } = await operator.importRows({
    import_id: agent,
    rows: Object.entries(rows).map(([name, row]) => ({
      ...{ id: id(name), title: 'Label new mail', status: 'done', agent_name: agent, last_result: 'alpha' },
      ...row,
    })),
  });
  const refused = items.find(({ outcome }) => outcome === 'refused');
  if (refused) throw new Error(refused.cause);
  return { agent, id };
}
