import type { IdSample, SweepFindings } from '../contract/surveillance.ts';

const MAX_NAMED = 100;

export function sampleIds(ids: string[]): IdSample {
  return { count: ids.length, ids: ids.slice(0, MAX_NAMED) };
}

export const NO_FINDINGS: SweepFindings = {
  examined: 0,
  rechecked: sampleIds([]),
  escalated: sampleIds([]),
  restarted: sampleIds([]),
  errors: sampleIds([]),
};

/** Merges two sets of findings. The id lists are capped, because the result goes into a workflow history. */
export function addFindings(a: SweepFindings, b: SweepFindings): SweepFindings {
  const add = (key: Exclude<keyof SweepFindings, 'examined'>): IdSample => ({
    count: a[key].count + b[key].count,
    ids: [...a[key].ids, ...b[key].ids].slice(0, MAX_NAMED),
  });
  return {
    examined: a.examined + b.examined,
    rechecked: add('rechecked'),
    escalated: add('escalated'),
    restarted: add('restarted'),
    errors: add('errors'),
  };
}
