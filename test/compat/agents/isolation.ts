// The agents contact their makers by default, so they may only start where there is no network to do it on.
import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { execa } from 'execa';

const ownNamespace = () => readlinkSync('/proc/self/ns/net');
const underEmptyEnv = (env, argv) => ['-i', ...Object.entries(env).map(([name, value]) => `${name}=${value}`), ...argv];

/** Runs a command in a new network namespace that has only loopback. When it ends, so does all that it started. */
export function inNewNamespace(argv, env, options) {
  // Not mapped to root, since Postgres refuses to run as root and there would be no other user to change to.
  const user = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  // The capabilities are only for bringing loopback up. A user who runs an agent has none.
  const dropCapabilities = user.length > 0 ? 'setpriv --inh-caps=-all --ambient-caps=-all' : '';
  const script = `PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && ${dropCapabilities} env "$@"`;
  const command = underEmptyEnv({ ...env, OUTER_NAMESPACE: ownNamespace() }, argv);
  const namespaces = [...user, '--net', '--pid', '--mount-proc', '--kill-child'];
  return execa('unshare', [...namespaces, 'sh', '-c', script, 'sh', ...command], { reject: false, ...options });
}

/** `devices` is the text of /proc/net/dev, which also lists the interfaces that are down. */
export function whyNotIsolated({ devices, namespace, outerNamespace }) {
  const others = [...devices.matchAll(/^\s*(\S+):/gm)].map(([, name]) => name).filter((name) => name !== 'lo');
  if (others.length > 0) return `this network has more than loopback (${others.join(', ')})`;
  // A machine that has only loopback can still have a proxy on it.
  if (!outerNamespace || outerNamespace === namespace) return 'this network namespace was not made for the suite';
}

export function requireIsolation() {
  const reason = existsSync('/proc/self/net/dev')
    ? whyNotIsolated({
        devices: readFileSync('/proc/self/net/dev', 'utf8'),
        namespace: ownNamespace(),
        outerNamespace: process.env.OUTER_NAMESPACE,
      })
    : 'this system has no network namespaces';
  if (reason) throw new Error(`No agent is started, since ${reason}. Use "npm run test:agents".`);
}

/** The only way in which the suite starts an agent, or a command that starts one. It gets `env` and nothing else. */
export function startIsolated(argv, env, options) {
  requireIsolation();
  return execa('env', underEmptyEnv(env, argv), { stdin: 'ignore', all: true, reject: false, ...options });
}
