import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { createGunzip } from 'node:zlib';
import { Refusal } from '../../plugin/problems.ts';
import { recordIn, type LogRecord } from './records.ts';
import { Scanner } from './scanner.ts';

/** Small enough that its text is collected with the young generation. */
const PIECE = 64 * 1024;
const MOST_PLACES = 5;

/** The records that could not be read. */
export interface Unreadable {
  count: number;
  /** Where the first few are, as `file:line`. */
  places: string[];
}

async function filesIn(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const files: string[] = [];
  for (const name of (await readdir(path)).filter((each) => !each.startsWith('.')).sort()) {
    for (const file of await filesIn(join(path, name))) files.push(file);
  }
  return files;
}

/** A name does not tell: Firehose gives its gzipped files no extension, and a browser unpacks S3's but keeps theirs. */
async function bytesIn(file: string): Promise<AsyncIterable<Buffer>> {
  const pieces: AsyncIterableIterator<Buffer> = createReadStream(file, { highWaterMark: 4 * PIECE })[
    Symbol.asyncIterator
  ]();
  const { value: first = Buffer.alloc(0) } = (await pieces.next()) as { value?: Buffer };
  async function* all(): AsyncGenerator<Buffer> {
    yield first;
    yield* pieces;
  }
  if (first[0] !== 0x1f || first[1] !== 0x8b) return all();
  return pipeline(Readable.from(all()), createGunzip({ chunkSize: PIECE }), () => undefined);
}

/** Streams the records of files and folders to `take`. */
export async function readLogs(
  paths: readonly string[],
  take: (record: LogRecord) => void,
  onProgress: (done: number, files: number) => void,
): Promise<Unreadable> {
  const found = (await Promise.all(paths.map(filesIn))).flat();
  const files = [...new Map(found.map((file) => [resolve(file), file])).values()];
  const unreadable: Unreadable = { count: 0, places: [] };
  for (const [index, file] of files.entries()) {
    const skip = (cause = ''): void => {
      if (unreadable.count++ < MOST_PLACES) unreadable.places.push(`${file}:${scanner.line}${cause}`);
    };
    const scanner: Scanner = new Scanner(file, {
      garbage: skip,
      object(value, isListed) {
        const record = recordIn(value);
        if (record) take(record);
        else if (record === null || !isListed) skip();
      },
    });
    if (!(await scan(file, scanner, () => onProgress(index, files.length)))) {
      skip(' and all after it, as the gzip data is damaged');
    }
  }
  return unreadable;
}

/** False if the file is gzipped and cannot be unpacked to its end. */
async function scan(file: string, scanner: Scanner, onPiece: () => void): Promise<boolean> {
  const decoder = new StringDecoder();
  try {
    for await (const piece of await bytesIn(file)) {
      if (piece.includes(0)) throw notText(file);
      for (let at = 0; at < piece.length; at += PIECE) scanner.write(decoder.write(piece.subarray(at, at + PIECE)));
      onPiece();
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code?.startsWith('Z_')) return false;
    throw error;
  }
  scanner.end();
  return true;
}

function notText(file: string): Refusal {
  const fix = "give JSON in UTF-8, plain or gzipped; Windows PowerShell's > writes UTF-16";
  return new Refusal('is not UTF-8 text', { file, fix });
}
