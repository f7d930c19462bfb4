import { fail } from '../errors.ts';

type Filter = { Name?: string; Values?: string[] };

const isPattern = (value: string) => /[*?\\]/.test(value);

function toRegExp(pattern: string) {
  const source = pattern.replace(/\\?[^]/g, (token) => {
    if (token === '*') return '.*';
    return token === '?' ? '.?' : token.at(-1).replace(/[^\w\s]/, '\\$&');
  });
  return new RegExp(`^${source}$`, 's');
}

function valueMatcher(values: string[]) {
  const literals = new Set(values.filter((value) => !isPattern(value)));
  const patterns = values.filter(isPattern).map(toRegExp);
  return (value) => value != null && (literals.has(String(value)) || patterns.some((each) => each.test(String(value))));
}

function checkLimits(filters: Filter[]) {
  const values = filters.flatMap(({ Values }) => Values ?? []);
  if (filters.length > 50) fail('FilterLimitExceeded', 'The maximum number of filters is 50');
  if (values.length > 200) {
    fail('FilterLimitExceeded', 'The maximum number of filter values specified on a single call is 200');
  }
  if (values.some((value) => value.length > 255)) {
    fail('FilterLimitExceeded', 'The maximum length for a filter value is 255 characters');
  }
}

export function tagReader(name: string, member = 'Tags') {
  if (name === 'tag-key') return (item) => item[member]?.map(({ Key }) => Key);
  if (name === 'tag-value') return (item) => item[member]?.map(({ Value }) => Value);
  if (!name.startsWith('tag:')) return undefined;
  const key = name.slice('tag:'.length);
  return (item) => item[member]?.find(({ Key }) => Key === key)?.Value;
}

/** Filters are ANDed and their values ORed. `readerOf` gives a filter's value or values for an item. */
export function filterMatcher(filters: Filter[], readerOf: (name: string) => ((item: any) => unknown) | undefined) {
  checkLimits(filters);
  const tests = filters.map(({ Name = '', Values = [] }) => {
    const read = readerOf(Name) ?? fail('InvalidParameterValue', `The filter '${Name}' is invalid`);
    const matches = valueMatcher(Values);
    return (item) => {
      const value = read(item);
      return Array.isArray(value) ? value.some(matches) : matches(value);
    };
  });
  return (item) => tests.every((test) => test(item));
}

/** The values of a filter without wildcards, which can then be looked up and not searched for. */
export function literalValues(filters: Filter[] | undefined, name: string | undefined) {
  const values = filters?.find(({ Name }) => Name === name)?.Values;
  return values?.some(isPattern) ? undefined : values;
}
