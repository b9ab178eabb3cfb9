import type { Command } from 'commander';
import type { IssuedToken } from '../../client/index.ts';
import { connect } from '../connect.ts';
import { print, shortTime, table } from '../output.ts';

export function addTokenCommands(program: Command): void {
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

/** Prints only the token, for `TOKEN=$(countersign token create …)`. */
function printSecret(command: Command, issued: IssuedToken): void {
  print(command, issued, ({ token }) => token);
}
