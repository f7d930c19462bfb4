import { isFields, type Fields } from '../../core/values.ts';
import { MIB } from '../../plugin/limits.ts';
import { Refusal } from '../../plugin/problems.ts';

/** In characters. WAF logs no body and CloudWatch takes no event this large, so a real record is far smaller. */
export const RECORD_LIMIT = MIB;

/** The lists in which the AWS CLI and CloudWatch's subscriptions wrap records. */
const LISTS = ['events', 'logEvents', 'results', 'SampledRequests'];
const LIST_START = new RegExp(`"(${LISTS.join('|')})"\\s*:\\s*\\[`, 'y');

export interface Sink {
  /** `isListed` is true within and after a wrapper's list, where other objects than records are usual. */
  object(value: Fields, isListed: boolean): void;
  garbage(): void;
}

type End = { type: 'whole' | 'list' | 'broken'; at: number } | undefined;

/**
 * Finds the JSON objects in a text that comes in pieces: one a line, indented, run together, after a timestamp, or in
 * a list. It holds one object at a time, so that a file of any size takes the same memory.
 */
export class Scanner {
  readonly #file: string;
  readonly #sink: Sink;
  #text = '';
  #at = 0;
  #linesBefore = 0;
  #isListed = false;
  #lineHasContent = false;
  #lineHasObject = false;

  constructor(file: string, sink: Sink) {
    this.#file = file;
    this.#sink = sink;
  }

  /** The line that is being read. */
  get line(): number {
    let line = this.#linesBefore + 1;
    for (let at = this.#text.indexOf('\n'); at >= 0 && at < this.#at; at = this.#text.indexOf('\n', at + 1)) line++;
    return line;
  }

  write(piece: string): void {
    this.#linesBefore = this.line - 1;
    // A join gives a flat string, which is faster to search than the rope that + gives.
    this.#text = [this.#text.slice(this.#at), piece].join('');
    this.#at = 0;
    while (this.#skipToObject() && (this.#readLine() || this.#readObject()));
  }

  end(): void {
    this.write('\n');
    if (this.#at < this.#text.length) this.#sink.garbage();
  }

  #skipToObject(): boolean {
    for (const text = this.#text; this.#at < text.length; this.#at++) {
      const character = text[this.#at] as string;
      if (character === '{') return true;
      if (character === '\n') {
        if (this.#lineHasContent && !this.#lineHasObject && !this.#isListed) this.#sink.garbage();
        this.#lineHasContent = this.#lineHasObject = false;
      } else this.#lineHasContent ||= !/[\s[\],]/.test(character);
    }
    return false;
  }

  /** The usual case, at the cost of one `JSON.parse`. */
  #readLine(): boolean {
    const text = this.#text;
    let end = text.indexOf('\n', this.#at);
    if (text[end - 1] === '\r') end--;
    if (text[end - 1] !== '}' || end - this.#at > RECORD_LIMIT) return false;
    const value = parseObject(text.slice(this.#at, end));
    if (!value || (!value.httpRequest && LISTS.some((list) => list in value))) return false;
    this.#sink.object(value, this.#isListed);
    this.#lineHasObject = true;
    this.#at = end;
    return true;
  }

  #readObject(): boolean {
    const end = endOf(this.#text, this.#at);
    if ((end?.at ?? this.#text.length) - this.#at > RECORD_LIMIT) {
      const details = { file: this.#file, line: this.line, fix: 'check that the file is a WAF log' };
      throw new Refusal(`a record is longer than the limit of ${RECORD_LIMIT / MIB} MiB`, details);
    }
    if (!end) return false;
    const value = end.type === 'whole' ? parseObject(this.#text.slice(this.#at, end.at)) : undefined;
    if (value) this.#sink.object(value, this.#isListed);
    else if (end.type === 'list') this.#isListed = true;
    else this.#sink.garbage();
    this.#lineHasObject = true;
    this.#at = end.at;
    return true;
  }
}

export function parseObject(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? value : undefined;
  } catch {
    // The error quotes the text, which may hold a secret.
    return undefined;
  }
}

/** Where the object that opens at `start` closes, opens a list of records, or is cut off. Undefined if the text ends first. */
function endOf(text: string, start: number): End {
  let depth = 0;
  let isQuoted = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '\n' && (isQuoted || text[at + 1] === '{')) return { type: 'broken', at };
    if (character === '"') {
      LIST_START.lastIndex = at;
      if (!isQuoted && depth === 1 && LIST_START.test(text)) return { type: 'list', at: LIST_START.lastIndex };
      isQuoted = !isQuoted;
    } else if (isQuoted) at += Number(character === '\\' && text[at + 1] !== '\n');
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return { type: 'whole', at: at + 1 };
  }
  return undefined;
}
