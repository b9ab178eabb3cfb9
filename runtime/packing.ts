// A baseline's snapshot as text, small enough for a Temporal payload.
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';

export async function pack(snapshot: unknown): Promise<string> {
  return (await promisify(gzip)(JSON.stringify(snapshot))).toString('base64');
}

export async function unpack(packed: string): Promise<unknown> {
  return JSON.parse((await promisify(gunzip)(Buffer.from(packed, 'base64'))).toString());
}
