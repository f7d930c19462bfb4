import { LIMITS, MIB } from '../limits.ts';
import { Refusal } from '../problems.ts';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

export function decode(bytes: Uint8Array): string {
  try {
    // A zero byte is valid UTF-8, but in a manifest it can only be half of a UTF-16 character.
    if (!bytes.includes(0)) return UTF8.decode(bytes);
  } catch {
    // Refused below.
  }
  throw new Refusal('not UTF-8 text', { fix: 'save it as UTF-8' });
}

export function tooLarge(): Refusal {
  return new Refusal(`the manifests are larger than the limit of ${LIMITS.input / MIB} MiB`, {
    fix: 'split them between applications',
  });
}

export async function readStream(stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > LIMITS.input) throw tooLarge();
    chunks.push(chunk);
  }
  return decode(Buffer.concat(chunks));
}
