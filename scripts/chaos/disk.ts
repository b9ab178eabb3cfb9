import { mkdir, rm, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

/** A tmpfs takes only the memory that its files need. */
const SIZE = '50%';
const TMPFS_MAGIC = 0x01021994;
/** Room for what is written between measuring the disk and shrinking it, which fails below what is in use. */
const SLACK_BYTES = 48 * 2 ** 20;

export interface Disk {
  folder: string;
  /** Leaves no byte free, and returns the function that makes room again. */
  fill(): Promise<() => Promise<void>>;
  close(): Promise<unknown>;
}

/** Mounts a file system in memory, which can be filled without harm to the machine. It needs Linux, and root. */
export async function mountDisk(scratch: string): Promise<Disk> {
  const folder = join(scratch, 'disk');
  await mkdir(folder);
  await execa('mount', ['-t', 'tmpfs', '-o', `size=${SIZE}`, 'tmpfs', folder]);
  const resize = (size: string | number): Promise<unknown> => execa('mount', ['-o', `remount,size=${size}`, folder]);
  const ballast = join(folder, 'ballast');

  return {
    folder,
    async fill() {
      const { type, blocks, bfree, bsize } = await statfs(folder);
      if (type !== TMPFS_MAGIC) throw new Error(`${folder} is no longer a tmpfs, so it is not filled.`);
      await resize((blocks - bfree) * bsize + SLACK_BYTES);
      await writeFile(ballast, Buffer.alloc(2 * SLACK_BYTES)).catch((error) => {
        if (error.code !== 'ENOSPC') throw error;
      });
      return async () => {
        await resize(SIZE);
        await rm(ballast, { force: true });
      };
    },
    close: () => execa('umount', ['--lazy', folder]),
  };
}
