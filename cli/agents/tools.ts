import { basename } from 'node:path';
import { Option } from 'commander';

/** The coding agents that have hooks. Under `dev`, an agent is named after its tool. */
export const TOOLS = ['claude', 'codex', 'gemini'] as const;
export type Tool = (typeof TOOLS)[number];

/** The tool behind a program, a package or an MCP client's name, such as "claude-code" or "codex-mcp-client". */
export function toolNamed(name: string | undefined): Tool | undefined {
  const bare = basename(name ?? '')
    .toLowerCase()
    .replace(/@.*/, '')
    .replace(/(-code|-cli)?(-mcp-client)?$/, '');
  return TOOLS.find((tool) => tool === bare);
}

export function toolOfCommand([program, ...args]: string[]): Tool | undefined {
  const runsPackage = ['npx', 'bunx', 'pnpx'].includes(basename(program ?? ''));
  return toolNamed(runsPackage ? args.find((arg) => !arg.startsWith('-')) : program);
}

export function toolOption(): Option {
  return new Option('--tool <name>', 'the coding agent, after which the agent is named').choices(TOOLS);
}
