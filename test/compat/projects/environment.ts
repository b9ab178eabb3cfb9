import { delimiter } from 'node:path';
import { install } from '../runners/install.ts';

/** What a user whose registries are mirrored would pass on to the checks' commands. */
const REGISTRY_VARIABLES = /CERT|_CA_|_PROXY$|^(PIP|NPM_CONFIG|CARGO|RUSTUP)_|^GO/i;

/** Variables for a worker or for `init`, with which the commands of these programs work. */
export async function environmentFor(needs) {
  const bins = [];
  for (const need of needs) bins.push(...(await install(need)).bins);
  const passedOn = Object.entries(process.env).filter(([name]) => REGISTRY_VARIABLES.test(name));
  return {
    ...Object.fromEntries(passedOn),
    COUNTERSIGN_COMMAND_ENV: passedOn.map(([name]) => name).join(),
    PATH: [...bins, process.env.PATH].join(delimiter),
  };
}
