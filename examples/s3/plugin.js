// A criterion of your own: an object in an S3 bucket. Load it with: countersign dev --plugin examples/s3/plugin.js
import { AwsClient } from 'aws4fetch';
import { defineCriterion, passIf, z } from 'countersign/criteria';

export default defineCriterion({
  type: 's3_object',
  fields: {
    bucket: z.string().regex(/^[a-z\d][a-z\d.-]{2,62}$/, "needs a bucket's name"),
    // A URL would drop these segments, and so name another object.
    key: z
      .string()
      .min(1)
      .refine((key) => !/(^|\/)\.\.?(\/|$)/.test(key), 'cannot have . or .. as a folder'),
    min_bytes: z.int().min(0).default(1),
    /** The object has to differ from the one at the first claim. */
    changed: z.boolean().optional(),
  },

  expects: ({ bucket, key, min_bytes, changed }) =>
    `s3://${bucket}/${key} with a size of at least ${min_bytes}${changed ? ', changed since the first claim' : ''}`,

  traits: ({ changed }) => ({ uses_network: true, baseline: changed ? ['bucket', 'key'] : undefined }),

  async check({ bucket, key, min_bytes, changed }, { signal }, etagBefore) {
    const { S3_ENDPOINT, AWS_REGION = 'us-east-1', AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY } = process.env;
    if (!S3_ENDPOINT || !AWS_ACCESS_KEY_ID || !AWS_SECRET_ACCESS_KEY) {
      return { status: 'error', observed: 'give the worker S3_ENDPOINT, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY' };
    }
    const s3 = new AwsClient({
      service: 's3',
      region: AWS_REGION,
      accessKeyId: AWS_ACCESS_KEY_ID,
      secretAccessKey: AWS_SECRET_ACCESS_KEY,
      retries: 0,
    });
    const url = `${S3_ENDPOINT}/${bucket}/${key.split('/').map(encodeURIComponent).join('/')}`;
    // If S3 is down this throws, and Countersign tries again without charging the agent.
    const { status, headers } = await s3.fetch(url, { method: 'HEAD', signal });

    if (status === 404) return { status: 'fail', observed: 'no such object; upload it' };
    // A check that cannot see must neither pass nor blame the agent.
    if (status !== 200) return { status: 'error', observed: `S3 answered ${status}; check the worker's keys` };

    const [bytes, etag] = [Number(headers.get('content-length')), headers.get('etag')];
    const isAsBefore = changed && (etagBefore === undefined || etag === etagBefore);
    const observed = `a size of ${bytes}${isAsBefore ? ', and the same content as at the first claim' : ''}`;
    return { ...passIf(bytes >= min_bytes && !isAsBefore, observed), snapshot: etag };
  },
});
