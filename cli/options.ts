import { Option } from 'commander';
import * as is from './flag-values.ts';

/** ACK's chart passes an empty string for a value that is not set. */
export function value<T>(flags: string, description: string, parse: is.Parser<T>, byDefault?: string): Option {
  const option = new Option(flags, description).argParser((text, kept: T) => (text === '' ? kept : parse(text)));
  return byDefault ? option.default(parse(byDefault), byDefault) : option;
}

/** A comma list. The flag may be repeated; given at all, even empty, it replaces the default. */
export function list<T>(flags: string, description: string, item: is.Parser<T>, byDefault = ''): Option {
  const parse = is.listOf(item);
  const initial = parse(byDefault);
  return new Option(flags, description)
    .argParser((text, earlier?: T[]) => [
      ...new Set([...(earlier && earlier !== initial ? earlier : []), ...parse(text)]),
    ])
    .default(initial, byDefault || 'none');
}

export function toggle(flag: string, description: string, byDefault = false): Option {
  return value(`${flag} [boolean]`, description, is.boolean, String(byDefault)).preset('true');
}

export function duration(flag: string, description: string, byDefault: string): Option {
  return value(`${flag} <duration>`, description, is.duration, byDefault);
}
