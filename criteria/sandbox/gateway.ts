// The worker's end of a command's connections: an HTTP proxy, and plain forwarding for the hosts that are allowed.
import { lookup } from 'node:dns/promises';
import { connect, isIP, type LookupFunction, type Server, type Socket } from 'node:net';
import { hostname } from 'node:os';
import { type PrepareRequestFunctionResult, Server as ProxyServer, RequestError } from 'proxy-chain';
import { isLoopback, plainHost } from '../loopback.ts';
import { type Endpoint, type NetworkRules, type Resolved, whyRefused } from './destinations.ts';

const MAX_REFUSALS = 20;

/** The proxy through which the worker itself reaches other machines. */
export interface UpstreamProxy {
  http: string | undefined;
  https: string | undefined;
  /** As in NO_PROXY. */
  except: string[];
}

export interface Gateway {
  /** Answers the connections to `listener` as a proxy or, given an endpoint, joins them to that. */
  serve(listener: Server, endpoint?: Endpoint): void;
  /** Each destination that was refused, with the reason. */
  refused: Set<string>;
  close(): void;
}

export function openGateway(rules: NetworkRules, upstream: UpstreamProxy): Gateway {
  const refused = new Set<string>();
  const listeners: Server[] = [];
  const sockets = new Set<Socket>();
  let services: Promise<Resolved[]> | undefined;

  async function admit(endpoint: Endpoint): Promise<Resolved> {
    services ??= Promise.all(rules.services.map(resolve));
    const target = await resolve(endpoint);
    const reason = whyRefused(target, { ...rules, services: await services });
    if (!reason) return target;
    const refusal = `${target.host}:${target.port}, which is ${reason}`;
    if (refused.size < MAX_REFUSALS) refused.add(refusal);
    throw new RequestError(`The sandbox refused ${refusal}.`, 403);
  }

  const proxy = new ProxyServer({
    async prepareRequestFunction({ hostname: host, port, isHttp }): Promise<PrepareRequestFunctionResult> {
      const target = await admit({ host: plainHost(host), port });
      const upstreamProxyUrl = upstream[isHttp ? 'http' : 'https'];
      if (upstreamProxyUrl && !bypassesProxy(target, upstream.except)) return { upstreamProxyUrl };
      if (target.addresses.length === 0) throw new RequestError(`There is no host ${target.host}.`, 502);
      return { dnsLookup: lookupOf(target) as PrepareRequestFunctionResult['dnsLookup'] & {} };
    },
  });

  function track(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket));
  }

  async function forward(inside: Socket, endpoint: Endpoint): Promise<void> {
    const target = await admit(endpoint);
    if (inside.destroyed || target.addresses.length === 0) return void inside.destroy();
    inside.allowHalfOpen = true;
    const outside = track(connect({ ...endpoint, lookup: lookupOf(target), allowHalfOpen: true, noDelay: true }));
    inside.setNoDelay().pipe(outside).pipe(inside);
    outside.on('error', () => inside.destroy());
    inside.on('error', () => outside.destroy());
  }

  return {
    refused,
    serve(listener, endpoint) {
      listeners.push(listener);
      listener
        .on('error', () => {})
        .on('connection', (socket) => {
          track(socket);
          if (endpoint) forward(socket, endpoint).catch(() => socket.destroy());
          else proxy.server.emit('connection', socket);
        });
    },
    close() {
      for (const listener of listeners) listener.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Behind a proxy, this machine may be unable to look up other machines' names. */
async function resolve(endpoint: Endpoint): Promise<Resolved> {
  const found = await lookup(endpoint.host, { all: true }).catch(() => []);
  return { ...endpoint, addresses: found.map(({ address }) => address) };
}

/** Connects to the addresses that were checked, since a second lookup could give others. */
function lookupOf({ addresses }: Resolved): LookupFunction {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, options, done) => (options.all ? done(null, all) : done(null, all[0]?.address ?? '', all[0]?.family));
}

function bypassesProxy({ host, port }: Endpoint, except: string[]): boolean {
  const matches = (entry: string): boolean =>
    [host, `${host}:${port}`].some((name) => `.${name}`.endsWith(`.${entry.toLowerCase().replace(/^\*?\./, '')}`));
  return isLoopback(host) || except.includes('*') || except.some(matches);
}

/** The variables that send each package manager through the proxy, and leave a command's own servers alone. */
export function proxyVariables(port: number, env: Record<string, string>): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const hosts = ['localhost', '127.0.0.1', '::1', '0.0.0.0', hostname()];
  const java = [
    ...['http', 'https'].flatMap((scheme) => [`${scheme}.proxyHost=127.0.0.1`, `${scheme}.proxyPort=${port}`]),
    ...['connector.http', 'transport.apache'].map((part) => `aether.${part}.useSystemProperties=true`),
  ].map((property) => `-D${property}`);
  const proxies = ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'];
  return {
    ...Object.fromEntries(proxies.map((name) => [name, url])),
    NO_PROXY: hosts.join(),
    no_proxy: hosts.join(),
    ...Object.fromEntries(['MAVEN_OPTS', 'GRADLE_OPTS'].map((name) => [name, [...java, env[name] ?? ''].join(' ')])),
    // Yarn 2 and later knows no exceptions, so the proxy takes its requests for a local registry too.
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
  };
}
