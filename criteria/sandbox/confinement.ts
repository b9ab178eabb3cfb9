// What bubblewrap and Seatbelt are asked for, and what each gives back.
import type { ChildProcess } from 'node:child_process';
import type { Endpoint } from './destinations.ts';
import type { Gateway } from './gateway.ts';
import type { Mount } from './mounts.ts';

export interface Layout {
  cwd: string;
  env: Record<string, string>;
  /** Sorted by depth. */
  mounts: Mount[];
  /** The user's HOME. */
  home: string;
  /** A folder of the worker's, with the private `home` and `tmp` in it. */
  scratch: string;
  cache: { folder: string; writes: boolean };
  /** What a command reaches without the proxy. */
  forwarded: Endpoint[];
  services: Endpoint[];
}

export interface Confinement {
  /** The words that go before the command. */
  prefix: string[];
  env: Record<string, string>;
  /** Joins the started process to the gateway, over an IPC channel on descriptor 4. Resolves when the command starts. */
  connect?(child: ChildProcess): Promise<void>;
}

export type Confine = (layout: Layout, gateway: Gateway) => Promise<Confinement>;

export const WITHOUT_SANDBOX = 'On a machine that is disposable anyway, use --no-sandbox or COUNTERSIGN_SANDBOX=off';
