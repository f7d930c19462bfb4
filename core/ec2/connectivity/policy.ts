import * as s from '../../schema/schema.ts';
import { asSet, isFields, sameValue, stableJson } from '../../values.ts';

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    return error;
  }
}

/** The text is kept as written: printing it anew would silently drop a repeated key, which AWS refuses. */
export const policyField = s.string({
  description: 'A JSON policy, compared by meaning. Without one, AWS allows full access.',
  normalize(text, path, report) {
    if (text === '') return text;
    const policy = parsed(text);
    if (policy instanceof Error) return report.error(path, `is not valid JSON: ${policy.message.split('\n')[0]}`);
    return isFields(policy) ? text : report.error(path, 'must be a JSON object');
  },
});

/** In a policy, the order of a list means nothing, a list of one is its item, and `true` is `"true"`. */
function simplified(value: unknown): unknown {
  if (Array.isArray(value)) {
    const items = asSet(value.map(simplified));
    return items.length === 1 ? items[0] : items;
  }
  if (!isFields(value)) return String(value);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, simplified(inner)]));
}

const FULL_ACCESS = { Action: '*', Effect: 'Allow', Principal: '*', Resource: '*' };

function hasVersion(text: string | undefined): boolean {
  const policy = parsed(text ?? '');
  return isFields(policy) && 'Version' in policy;
}

/**
 * One line that is the same for policies that say the same. No policy says the same as AWS's default one. AWS may give
 * a policy a `Version`, so that counts only if the `wanted` policy has one.
 */
export function meaningOf(text: string | undefined, wanted = text): string {
  const policy = text ? simplified(parsed(text)) : { Statement: FULL_ACCESS };
  if (!isFields(policy)) return stableJson(policy);
  if (sameValue(policy.Statement, FULL_ACCESS)) return 'full access';
  return stableJson(hasVersion(wanted) ? policy : { ...policy, Version: undefined });
}
