// Where a command may connect.
import { networkInterfaces } from 'node:os';
import { isIn, isLoopback, LOOPBACK, plainHost, ranges } from '../loopback.ts';

export interface Endpoint {
  /** A lower-case name or an address, without brackets. */
  host: string;
  port: number;
}

export interface NetworkRules {
  /** The operator's own entries, which are never refused. */
  allowed: Endpoint[];
  /** Named by the package managers' settings. They may be on this machine. */
  registries: Endpoint[];
  /** Countersign's Temporal, ledger and server. */
  services: Endpoint[];
}

/** A host with the addresses that its name leads to. */
export type Resolved = Endpoint & { addresses: string[] };

/** The link-local ranges and two more addresses, where clouds' metadata services hand out credentials. */
const LINK_LOCAL = ranges(['169.254.0.0/16', 'fe80::/10', 'fd00:ec2::254', '100.100.100.200']);
const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'postgres:': 5432, 'postgresql:': 5432 };

const [IS_LINK_LOCAL, IS_SERVICE] = ['a link-local address', "one of Countersign's own services"];
/** Refusals that no honest command runs into, so the hint does not advise allowing them. */
export const NEVER_ALLOWED_REASONS = [IS_LINK_LOCAL, IS_SERVICE];

/** Undefined if the connection may be made. */
export function whyRefused(
  target: Resolved,
  { allowed, registries, services }: Omit<NetworkRules, 'services'> & { services: Resolved[] },
  ownAddresses: string[] = Object.values(networkInterfaces()).flatMap((list = []) =>
    list.map(({ address }) => address),
  ),
): string | undefined {
  const isTarget = ({ host, port }: Endpoint): boolean => host === target.host && port === target.port;
  const isLocal = ({ host, addresses }: Resolved): boolean =>
    isLoopback(host) || [LOOPBACK, ranges(ownAddresses)].some((list) => addresses.some(isIn(list)));
  const hosting = services.filter(
    (service) =>
      service.host === target.host ||
      target.addresses.some(isIn(ranges(service.addresses))) ||
      (isLocal(service) && isLocal(target)),
  );

  if (target.addresses.some(isIn(LINK_LOCAL))) return IS_LINK_LOCAL;
  if (allowed.some(isTarget)) return undefined;
  // A registry can share a load balancer's address and port with the server, under another name.
  const isService = (service: Resolved): boolean =>
    isTarget(service) || (service.port === target.port && isLocal(target));
  if (hosting.some(isService)) return IS_SERVICE;
  if (registries.some(isTarget)) return undefined;
  if (isLocal(target)) return 'on this machine';
  // Temporal listens on several ports, and has its Web UI beside it.
  return hosting.length > 0 ? "on the machine of one of Countersign's own services" : undefined;
}

export function endpointOf({ hostname, port, protocol }: URL): Endpoint {
  return { host: plainHost(hostname), port: Number(port) || (DEFAULT_PORTS[protocol] ?? 0) };
}
