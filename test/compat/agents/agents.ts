import { join } from 'node:path';
import { install } from '../runners/install.ts';
import { GEMINI_API, MESSAGES_API, RESPONSES_API } from './protocols.ts';

const KEY = 'dummy';
const MCP_SERVERS = { mcpServers: { countersign: { command: 'countersign', args: ['mcp'] } } };

// `home` is all that the agent's HOME holds at the start. `headless` reads the prompt from standard input, unless
// `prompt` adds one. With `trusted`, the agent is told to run the project's hooks without asking.
export const CLAUDE = {
  name: 'claude',
  npm: '@anthropic-ai/claude-code@2.1.358',
  // The package's own `bin` is put in place by an install script, and none is run outside the namespace.
  program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
  protocol: MESSAGES_API,
  env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' }),
  home: (_url, { mcp }) => (mcp ? { '.claude.json': JSON.stringify(MCP_SERVERS) } : {}),
  headless: () => ['--allowedTools', 'Bash', 'mcp__countersign', '-p'],
  prompt: (text) => [text],
};

export const CODEX = {
  name: 'codex',
  npm: '@openai/codex@0.177.3',
  program: '.bin/codex',
  protocol: RESPONSES_API,
  env: () => ({ SCRIPTED_KEY: KEY }),
  home: (url, { mcp }) => ({
    '.codex/config.toml': `
      model = "scripted"
      model_provider = "scripted"

      [model_providers.scripted]
      name = "scripted"
      base_url = "${url}/v1"
      wire_api = "responses"
      env_key = "SCRIPTED_KEY"
      ${mcp ? CODEX_MCP : ''}`,
  }),
  headless: ({ trusted }) => [
    ...['exec', '--trust', '--sandbox', 'workspace-write'],
    ...(trusted ? ['--dangerously-bypass-hook-trust'] : []),
  ],
  prompt: (text) => [text],
};

const CODEX_MCP = `
  [mcp_servers.countersign]
  command = "countersign"
  args = ["mcp"]
  required = true
  default_tools_approval_mode = "approve"`;

export const GEMINI = {
  name: 'gemini',
  npm: '@google/gemini-cli@0.72.0',
  program: '.bin/gemini',
  protocol: GEMINI_API,
  env: (url, { trusted }) => ({
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: KEY,
    ...(trusted && { GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
  }),
  home: (_url, { mcp }) => ({
    '.gemini/settings.json': JSON.stringify({
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      ...(mcp && MCP_SERVERS),
    }),
  }),
  headless: () => ['--yolo', '--model', 'gemini-2.5-flash'],
  prompt: (text) => ['--prompt', text],
};

export const AGENTS = [CLAUDE, CODEX, GEMINI];

/** Returns the path of the program. In the namespace nothing can be downloaded, so main.ts calls this first. */
export async function installAgent({ npm, program }) {
  return join((await install({ npm: [npm] })).nodeModules, program);
}
