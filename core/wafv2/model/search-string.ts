import { isUtf8 } from 'node:buffer';
import { ANNOTATION } from '../../directives.ts';
import * as s from '../../schema/schema.ts';
import { show } from '../../values.ts';

const MAX_BYTES = 200;
const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;

export function encodeText(text: string): string {
  return Buffer.from(text).toString('base64');
}

/** The text that a `searchString` stands for, unless its bytes are not readable text. */
export function decodeText(base64: string): string | undefined {
  const bytes = Buffer.from(base64, 'base64');
  return isUtf8(bytes) && !/[^\P{Cc}\t\n\r]/u.test(bytes.toString()) ? bytes.toString() : undefined;
}

function tooLong(bytes: number): string {
  return `is ${bytes} bytes long, and the limit is ${MAX_BYTES}`;
}

export const searchString = s.string({
  format: 'byte',
  awsName: 'SearchString',
  minLength: 1,
  description: 'What to search for, in base64.',
  normalize(written, path, report, authored) {
    const text = written.replace(/[\r\n]/g, '');
    const fix = `to search for that text, write searchText: ${show(written)} or searchString: ${show(encodeText(written))}`;
    if (text === '' || !BASE64.test(text)) return report.error(path, `${show(written)} is not base64`, fix);
    const bytes = Buffer.from(text, 'base64');
    if (bytes.length > MAX_BYTES) return report.error(path, tooLong(bytes.length));
    const canonical = bytes.toString('base64');
    // POST is valid base64, and so is cmd=, which no encoder writes. A rule for their bytes would silently never match.
    const looksAccidental = decodeText(text) === undefined || text !== canonical;
    if (authored && looksAccidental && !authored.searchBytes.includes(canonical)) {
      const message = `${show(written)} is read as base64, and so means the bytes 0x${bytes.toString('hex')}`;
      return report.error(
        path,
        message,
        `${fix}; for those bytes, add ${canonical} to the annotation ${ANNOTATION.searchBytes}`,
      );
    }
    return canonical;
  },
});

export const searchText = s.string({
  addition: true,
  shorthand: true,
  minLength: 1,
  description: 'What to search for, as plain text. In place of searchString.',
  normalize: (text, path, report) =>
    Buffer.byteLength(text) > MAX_BYTES ? report.error(path, tooLong(Buffer.byteLength(text))) : text,
});
