// Scripts for `startModelServer` that refuse what each provider is reported to refuse, in its own words.
import { refuses, toolCalls } from './models.ts';

/** Opaque to a client. Random base64url can hold what looks like a GitHub token, as this does. */
const SIGNATURE = `Ep4-${['ghp', 'a1'.repeat(20)].join('_')}-Cg`;

const replies = ({ messages }) => messages.filter(({ role }) => role === 'assistant');
const count = (input, wanted) => input.filter(({ type }) => type === wanted).length;

export const PROVIDERS = {
  OpenAI: {
    model: 'gpt-5.6',
    serve: (answer) => (request) => {
      const { path, body } = request;
      if (path !== '/v1/responses' && body.tools) {
        return refuses(
          `Function tools with reasoning_effort are not supported for ${body.model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
        );
      }
      if (body.max_tokens) return refuses("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");
      if ('temperature' in body)
        return refuses("Unsupported parameter: 'temperature' is not supported with this model.");
      const { input = [] } = body;
      const thoughts = input.filter(({ encrypted_content }) => encrypted_content === SIGNATURE);
      if (count(input, 'reasoning') > thoughts.length) return refuses('The encrypted content could not be verified.');
      return { ...answer(request), thought: body.include?.includes('reasoning.encrypted_content') && SIGNATURE };
    },
  },
  Gemini: {
    model: 'gemini-3-pro-preview',
    serve: (answer) => (request) => {
      const isSigned = ({ tool_calls: [first] }) => first.extra_content?.google.thought_signature === SIGNATURE;
      if (!replies(request.body).every(isSigned)) {
        const message = 'Function call is missing a thought_signature in functionCall parts.';
        return { status: 400, error: [{ error: { code: 400, message, status: 'INVALID_ARGUMENT' } }] };
      }
      const reply = answer(request);
      const message = toolCalls(reply.calls);
      if (message) message.tool_calls[0].extra_content = { google: { thought_signature: SIGNATURE } };
      return { ...reply, message };
    },
  },
  Groq: {
    model: 'openai/gpt-oss-120b',
    serve: (answer) => (request) => {
      if (replies(request.body).some((message) => 'reasoning_content' in message)) {
        return refuses(
          "'messages.2' : for 'role:assistant' the following must be satisfied[('messages.2' : property 'reasoning_content' is unsupported)]",
        );
      }
      const reply = answer(request);
      return { ...reply, message: { reasoning: 'Let me look.', ...toolCalls(reply.calls) } };
    },
  },
};
