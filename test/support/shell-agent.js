// Stands in for a coding agent: a process that starts hooks, MCP servers and shell commands when its parent asks.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { execa, getEachMessage, sendMessage } from 'execa';

const actions = {
  async shell({ script, env, input = '' }) {
    const { exitCode, stdout, stderr } = await execa('sh', ['-c', script], { env, input, reject: false });
    return { exitCode, stdout, stderr };
  },
  async mcp({ command: [command, ...args], call }) {
    const client = new Client({ name: 'codex-mcp-client', version: '1' });
    await client.connect(new StdioClientTransport({ command, args, env: process.env }));
    return client.callTool(call).finally(() => client.close());
  },
};

for await (const { action, ...request } of getEachMessage()) await sendMessage(await actions[action](request));
