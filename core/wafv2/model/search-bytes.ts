import type { Kind } from '../../kind.ts';
import { mapValues } from '../../schema/map-values.ts';
import { asSet } from '../../values.ts';
import { decodeText } from './search-string.ts';

/** The `searchString` values of a canonical spec that are not text, which a manifest must list as meant. */
export function searchBytesIn(kind: Kind, spec: object): string[] {
  const found: string[] = [];
  mapValues(kind.spec, spec, ({ awsName }, value) => {
    if (awsName === 'SearchString' && decodeText(String(value)) === undefined) found.push(String(value));
    return value;
  });
  return asSet(found);
}
