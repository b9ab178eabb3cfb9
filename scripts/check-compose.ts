// Parses docker-compose.yml with Docker Compose. This needs no engine, and only shows that the file is well formed.
import { join } from 'node:path';
import { execa } from 'execa';
import { progressOnStderr } from '../cli/exit.ts';
import { installPackages } from '../runtime/programs/packages.ts';

interface Project {
  services: Record<string, { ports?: { host_ip?: string }[] }>;
}

const bin = await installPackages(
  ['docker-compose=5.5.1'],
  process.env,
  progressOnStderr(new AbortController().signal),
);
const { stdout } = await execa(join(bin, 'docker-compose'), ['--profile', '*', 'config', '--format', 'json']);
const services = Object.entries((JSON.parse(stdout) as Project).services);
const exposed = services.filter(([, { ports = [] }]) => ports.some((port) => port.host_ip !== '127.0.0.1'));

for (const [name] of exposed) console.error(`${name} publishes a port beyond loopback.`);
if (exposed.length === 0)
  console.log(`docker-compose.yml is well formed: ${services.length} services, every port on loopback.`);
process.exitCode = exposed.length === 0 ? 0 : 1;
