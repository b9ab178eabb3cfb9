// Each agent's model API, as far as a script needs it. `events` turns a step into the events of one streamed answer,
// and `conversation` is the part of a request that the agent has said and been told so far. `tools` names what a request offers.

const typed = (type, fields = {}) => ({ type, ...fields });

export const MESSAGES_API = {
  path: /^\/v1\/messages(\?|$)/,
  conversation: (request) => request.messages,
  tools: ({ tools = [] }) => tools.map(({ name }) => name),
  events({ say, shell, mcp, input }, id) {
    const call = shell ? ['Bash', { command: shell }] : mcp && [`mcp__countersign__${mcp}`, input];
    const blocks = [
      say && [typed('text', { text: '' }), typed('text_delta', { text: say })],
      call && [
        typed('tool_use', { id: `toolu_${id}`, name: call[0], input: {} }),
        typed('input_json_delta', { partial_json: JSON.stringify(call[1]) }),
      ],
    ].filter(Boolean);
    const usage = { input_tokens: 1, output_tokens: 1 };
    return [
      typed('message_start', {
        message: typed('message', { id: `msg_${id}`, role: 'assistant', model: 'scripted', content: [], usage }),
      }),
      ...blocks.flatMap(([content_block, delta], index) => [
        typed('content_block_start', { index, content_block }),
        typed('content_block_delta', { index, delta }),
        typed('content_block_stop', { index }),
      ]),
      typed('message_delta', { delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage }),
      typed('message_stop'),
    ];
  },
};

const toolNames = ({ tools, name, type }) => tools?.flatMap(toolNames) ?? name ?? type;

export const RESPONSES_API = {
  path: /^\/v1\/responses$/,
  conversation: (request) => request.input,
  tools: ({ tools = [], input }) => [...tools, ...input.filter((item) => item.tools)].flatMap(toolNames),
  events({ say, shell, mcp, input, patch, search }, id) {
    const call = (fields, args) =>
      typed('function_call', { call_id: `call_${id}`, arguments: JSON.stringify(args), ...fields });
    const items = [
      say && typed('message', { id: `msg_${id}`, role: 'assistant', content: [typed('output_text', { text: say })] }),
      shell && call({ name: 'exec_command' }, { cmd: shell }),
      search &&
        typed('tool_search_call', { call_id: `search_${id}`, execution: 'client', arguments: { query: search } }),
      patch && typed('custom_tool_call', { call_id: `patch_${id}`, name: 'apply_patch', input: patch }),
      mcp && call({ namespace: 'mcp__countersign', name: mcp }, input),
    ].filter(Boolean);
    const response = { id: `resp_${id}` };
    return [
      typed('response.created', { response }),
      ...items.map((item) => typed('response.output_item.done', { item })),
      typed('response.completed', { response }),
    ];
  },
};

export const GEMINI_API = {
  path: /:streamGenerateContent\b/,
  conversation: (request) => request.contents,
  tools: ({ tools = [] }) =>
    tools.flatMap((tool) => tool.functionDeclarations?.map(({ name }) => name) ?? Object.keys(tool)),
  events({ say, shell, mcp, input }) {
    const parts = [
      say && { text: say },
      shell && { functionCall: { name: 'run_shell_command', args: { command: shell } } },
      mcp && { functionCall: { name: `mcp_countersign_${mcp}`, args: input } },
    ].filter(Boolean);
    return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] }];
  },
};
