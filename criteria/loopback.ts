// Which hosts are this machine. A proxy would take such a host for its own, and see the credentials on the way.

import { BlockList, isIPv6 } from 'node:net';
import { listIn } from '../core/text.ts';

let direct: Promise<typeof fetch> | undefined;

export const LOOPBACK = ranges(['127.0.0.0/8', '0.0.0.0/8', '::1', '::']);

/** A replacement for `fetch`, which under NODE_USE_ENV_PROXY takes even a request for 127.0.0.1 to the proxy. */
export async function directFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const { http_proxy, HTTP_PROXY, https_proxy, HTTPS_PROXY } = process.env;
  const hasProxy = http_proxy || HTTP_PROXY || https_proxy || HTTPS_PROXY;
  if (!hasProxy || url instanceof Request || !isLoopback(plainHost(new URL(url).hostname))) return fetch(url, init);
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

/**
 * Call before connecting to `address`, a URL or `host:port`. gRPC takes every connection through `http_proxy`, even a
 * local connection. The exemption goes in `no_grpc_proxy`, since the exporter of traces passes no option on to gRPC.
 */
export function exemptLoopbackFromProxy(address: string): void {
  const { env } = process;
  const url = `http://${address.replace(/^\w+:\/+/, '')}`;
  if (!(env.grpc_proxy || env.https_proxy || env.http_proxy) || !URL.canParse(url)) return;
  const host = new URL(url).hostname.replace(/[[\]]/g, '');
  if (!isLoopback(plainHost(host))) return;
  env.no_grpc_proxy = [...new Set([...listIn(env.no_grpc_proxy || env.no_proxy), host])].join(',');
}

/** `host` is as `plainHost` gives it. */
export function isLoopback(host: string): boolean {
  return /(^|\.)localhost$/.test(host) || isIn(LOOPBACK)(host);
}

/** In lower case, without an IPv6 address's brackets or a final dot. */
export function plainHost(hostname: string): string {
  return hostname.toLowerCase().replace(/^\[|[\].]$/g, '');
}

export function ranges(entries: string[]): BlockList {
  const list = new BlockList();
  for (const [address = '', bits] of entries.map((entry) => entry.split('/'))) {
    if (bits) list.addSubnet(address, Number(bits), familyOf(address));
    else list.addAddress(address, familyOf(address));
  }
  return list;
}

/** `BlockList` also finds an IPv4 address that is written as IPv6. */
export function isIn(list: BlockList): (address: string) => boolean {
  return (address) => list.check(address, familyOf(address));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIPv6(address) ? 'ipv6' : 'ipv4';
}
