// How a request is sent. Node's modules are looked up when needed, so that the client can be bundled for a browser.

export type Reply = Pick<Response, 'status' | 'text'> & { headers: Pick<Headers, 'get'> };

/** The part of `fetch` that the client uses. */
export type Fetch = (
  url: URL,
  init: { method: string; headers: Record<string, string>; body: string | undefined; signal: AbortSignal | undefined },
) => Promise<Reply>;

/** As in criteria/loopback.ts, which the client cannot import. */
const LOOPBACK = /^(([^/]+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/;

/** Under NODE_USE_ENV_PROXY, Node takes even a request for 127.0.0.1 to the proxy, which would then see the token. */
export function mustAvoidProxy({ hostname }: URL): boolean {
  const { env = {}, getBuiltinModule }: Partial<NodeJS.Process> = globalThis.process ?? {};
  if (!getBuiltinModule || !LOOPBACK.test(hostname)) return false;
  return Boolean(env.http_proxy || env.HTTP_PROXY || env.https_proxy || env.HTTPS_PROXY);
}

/** Unlike Node's `fetch`, it loads quickly, has no timeout of five minutes, and reaches loopback directly. */
export const nodeFetch: Fetch = (url, { body, ...options }) => {
  const { request } =
    url.protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
  // Only Node's global agent knows the proxy, and `false` makes a new one.
  const agent = mustAvoidProxy(url) ? false : undefined;
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { ...options, agent }, (response) => {
      const chunks: Buffer[] = [];
      response.on('error', reject).on('data', (chunk) => chunks.push(chunk));
      response.on('end', () =>
        resolve({
          status: response.statusCode ?? 0,
          headers: { get: (name) => response.headers[name]?.toString() ?? null },
          text: async () => Buffer.concat(chunks).toString(),
        }),
      );
    });
    outgoing.on('error', reject).end(body);
  });
};
