import { isLoopback } from '../core/loopback.ts';
import { listIn } from './environment.ts';

/**
 * Call it before connecting to `address`, a URL or `host:port`. gRPC takes every connection through `http_proxy`, even
 * one to this machine. This sets its own variable, since the exporter of traces passes no option on to it.
 */
export function exemptLoopbackFromProxy(address: string): void {
  const { env } = process;
  const url = `http://${address.replace(/^\w+:\/+/, '')}`;
  if (!(env.grpc_proxy || env.https_proxy || env.http_proxy) || !URL.canParse(url) || !isLoopback(new URL(url))) return;
  const host = new URL(url).hostname.replace(/[[\]]/g, '');
  env.no_grpc_proxy = [...new Set([...listIn(env.no_grpc_proxy || env.no_proxy), host])].join(',');
}
