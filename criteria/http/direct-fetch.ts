import { isLoopback } from '../../core/loopback.ts';

let direct: Promise<typeof fetch> | undefined;

/** Use it in place of `fetch`, which under NODE_USE_ENV_PROXY takes even a request for 127.0.0.1 to the proxy. */
export async function directFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const { http_proxy, HTTP_PROXY, https_proxy, HTTPS_PROXY } = process.env;
  const hasProxy = http_proxy || HTTP_PROXY || https_proxy || HTTPS_PROXY;
  if (!hasProxy || url instanceof Request || !isLoopback(new URL(url))) return fetch(url, init);
  direct ??= withoutProxy();
  return (await direct)(url, init);
}

/** undici's own `fetch`, since Node's takes a dispatcher only from the version of undici that it has built in. */
async function withoutProxy(): Promise<typeof fetch> {
  const undici = await import('undici');
  const dispatcher = new undici.Agent();
  const send = undici.fetch as unknown as (url: unknown, init: object) => Promise<Response>;
  return (url, init) => send(url, { ...init, dispatcher });
}
