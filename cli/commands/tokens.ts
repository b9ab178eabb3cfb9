import type { Command } from 'commander';
import type { IssuedToken } from '../../client/index.ts';
import { clientFor, connect, devFolder, requireHttpUrl } from '../connection/connect.ts';
import { saveCredentials } from '../connection/saved-login.ts';
import { abort } from '../exit.ts';
import { readText } from '../input.ts';
import { print, shortTime, table } from '../output.ts';

export function addTokenCommands(program: Command): void {
  program
    .command('login [url]')
    .description(
      'save COUNTERSIGN_TOKEN, or a token from standard input, for the hooks and MCP servers of this project',
    )
    .action(async (url, _, command) => {
      const saved = await logIn(command, url ?? process.env.COUNTERSIGN_URL);
      print(command, saved, ({ name, file }) => `The token of ${name} is now in ${file}.`);
    });

  const token = program.command('token').description('create, list and revoke API tokens');

  token
    .command('create <name>')
    .description('create a token and print it, this once')
    .requiredOption('--role <role>', 'agent, author or operator')
    .action(async (name, { role }, command) =>
      printSecret(command, await connect(command).createToken({ name, role })),
    );

  token
    .command('bootstrap <name>')
    .description("create an operator's token straight in DATABASE_URL, with no other token")
    .action(async (name, _, command) => {
      const { bootstrapToken } = await import('../services.ts');
      printSecret(command, await bootstrapToken(name));
    });

  token
    .command('list')
    .description('list tokens')
    .action(async (_, command) => {
      print(command, await connect(command).tokens(), ({ items }) => {
        const rows = items.map(({ id, name, role, created_at, revoked_at }) => [
          id,
          name,
          role,
          shortTime(created_at),
          revoked_at ? shortTime(revoked_at) : '',
        ]);
        return table(['ID', 'NAME', 'ROLE', 'CREATED', 'REVOKED'], rows);
      });
    });

  token
    .command('revoke <id>')
    .description('revoke a token')
    .action(async (id, _, command) => {
      print(command, await connect(command).revokeToken(id), ({ name }) => `Revoked token ${id} of ${name}.`);
    });
}

async function logIn(command: Command, address: string | undefined): Promise<{ name: string; file: string }> {
  if (!address) abort('invalid', "Give the server's URL, or set COUNTERSIGN_URL.");
  requireHttpUrl("The server's address", address);
  const token = (process.env.COUNTERSIGN_TOKEN || (process.stdin.isTTY ? '' : await readText('-'))).trim();
  if (!/^\S+$/.test(token)) abort('invalid', 'Set COUNTERSIGN_TOKEN, or pipe one token to standard input.');
  const url = address.replace(/\/$/, '');
  const { name, role } = await clientFor(url, token).whoami();
  if (role === 'operator') {
    const advice = 'Create one with "countersign token create NAME --role agent".';
    abort('invalid', `Agents can read the saved file, so it takes no operator's token. ${advice}`);
  }
  return { name, file: saveCredentials(devFolder(command), url, { name, token }) };
}

/** Prints only the token, for `TOKEN=$(countersign token create …)`. */
function printSecret(command: Command, issued: IssuedToken): void {
  print(command, issued, ({ token }) => token);
}
