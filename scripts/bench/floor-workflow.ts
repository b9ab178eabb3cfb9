import { condition, defineUpdate, proxyActivities, setHandler } from '@temporalio/workflow';

const { nothing } = proxyActivities<{ nothing(): Promise<void> }>({ startToCloseTimeout: '1m' });

/** The least that Temporal can do for a verdict: take one update, and run one empty activity. A claim is one more of each. */
export async function floor(): Promise<void> {
  let done = false;
  setHandler(defineUpdate('claim'), () => nothing());
  setHandler(defineUpdate('complete'), async () => {
    await nothing();
    done = true;
  });
  await condition(() => done);
}
