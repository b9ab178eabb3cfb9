import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import getPort from 'get-port';
import { afterAll } from 'vitest';
import { progressOnStderr } from '../../../cli/exit.ts';
import { cacheFolder, installPackages } from '../../../runtime/programs/packages.ts';
import { scratchFolder } from '../../support/product.ts';

export const CHAT_MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
export const EMBEDDING_MODEL = 'sentence-transformers/all-MiniLM-L6-v2';
const CONTEXT_TOKENS = '1024';
const MODEL_FILES = ['config.json', 'tokenizer.json', 'tokenizer_config.json', 'model.safetensors'];

const install = (...packages) => installPackages(packages, process.env, progressOnStderr(new AbortController().signal));

/** Downloads and converts a model, once for each cache. */
async function ggufOf(model) {
  const models = join(cacheFolder(process.env), 'models');
  const file = join(models, `${model.replace('/', '_')}.gguf`);
  if (existsSync(file)) return file;
  const bin = await install('gguf=0.17.1', 'safetensors=0.8.0', 'ml_dtypes=0.5.4');
  await mkdir(models, { recursive: true });
  const folder = await mkdtemp(join(models, 'download-'));
  try {
    for (const name of MODEL_FILES) {
      const response = await fetch(`https://huggingface.co/${model}/resolve/main/${name}`);
      if (!response.ok) throw new Error(`Hugging Face answered ${response.status} for ${name} of ${model}.`);
      await pipeline(response.body, createWriteStream(join(folder, name)));
    }
    await execa(join(bin, 'python'), [join(import.meta.dirname, 'to-gguf.py'), folder, join(folder, 'model.gguf')]);
    await rename(join(folder, 'model.gguf'), file);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  return file;
}

/** Runs a server until the test file ends, and waits until `readyUrl` answers. */
async function serve(program, args, env, readyUrl) {
  const server = execa(program, args, { env, extendEnv: false, stdin: 'ignore', all: true, reject: false });
  afterAll(async () => {
    server.kill();
    await server;
  });
  while (!(await fetch(readyUrl).catch(() => undefined))?.ok) {
    const ended = await Promise.race([server, sleep(200)]);
    if (ended) throw new Error(`${program} did not start: ${ended.all?.slice(-2000) || ended.shortMessage}`);
  }
}

/** Returns the URL that ends in /v1. */
export async function startLlamaServer(model) {
  const program = join(await install('llama.cpp=9222'), 'llama-server');
  const file = await ggufOf(model);
  const port = await getPort({ host: '127.0.0.1' });
  const use = model === EMBEDDING_MODEL ? ['--embeddings'] : ['--ctx-size', CONTEXT_TOKENS, '--parallel', '1'];
  const args = ['--model', file, '--host', '127.0.0.1', '--port', String(port), '--threads', '1', '--offline', ...use];
  const env = { HOME: await scratchFolder(), OMP_NUM_THREADS: '1', MKL_NUM_THREADS: '1' };
  await serve(program, args, env, `http://127.0.0.1:${port}/health`);
  return `http://127.0.0.1:${port}/v1`;
}

/** Serves the model under the name `tiny`. */
export async function startOllama(model) {
  const program = join(await install('ollama=0.24.0'), 'ollama');
  const file = await ggufOf(model);
  const [home, port] = [await scratchFolder(), await getPort({ host: '127.0.0.1' })];
  // Without OLLAMA_NO_CLOUD it contacts its maker.
  const env = {
    HOME: home,
    OLLAMA_HOST: `127.0.0.1:${port}`,
    OLLAMA_NO_CLOUD: '1',
    OLLAMA_CONTEXT_LENGTH: CONTEXT_TOKENS,
  };
  await serve(program, ['serve'], env, `http://127.0.0.1:${port}/api/version`);
  await writeFile(join(home, 'Modelfile'), `FROM ${file}\nPARAMETER num_thread 1\n`);
  await execa(program, ['create', 'tiny'], { cwd: home, env, extendEnv: false });
  return `http://127.0.0.1:${port}/v1`;
}
