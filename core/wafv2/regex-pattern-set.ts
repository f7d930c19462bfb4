import * as s from '../schema/schema.ts';
import { identityFields, REGEX_PATTERN_SET } from './fields.ts';
import { modelOf } from './model/model.ts';
import { basicsOf, wafKind, type WafSpec } from './resource.ts';

const pattern = s.object({ regexString: s.needed(s.string({ minLength: 1, maxLength: 512 })) });

const model = modelOf(() => s.object({ ...identityFields, regularExpressionList: s.required(s.set(pattern)) }));

export const regexPatternSet = wafKind(
  basicsOf<WafSpec>({ target: REGEX_PATTERN_SET, noun: 'regex pattern set', model, addition: true }),
  { description: 'A set of regular expressions that WAF rules can match.' },
);
