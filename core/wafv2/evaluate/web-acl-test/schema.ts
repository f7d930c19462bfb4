import { expectationName } from '../../../analysis/test-kind.ts';
import * as s from '../../../schema/schema.ts';
import { show } from '../../../values.ts';
import { shapes } from '../../shapes.generated.ts';
import { addressOf } from '../addresses.ts';
import { REGIONAL_RESOURCE_TYPES } from '../referenced.ts';

const request = s.object({
  method: s.string({
    pattern: { regex: /^[A-Z-]+$/, means: 'a method in capitals, such as POST' },
    description: 'GET by default.',
  }),
  path: s.string({
    pattern: { regex: /^\/[^?]*$/, means: 'a path that starts with /, and whose query is in the field query' },
    description: 'As it is sent, before any decoding. / by default.',
  }),
  query: s.string({ pattern: { regex: /^(?!\?)/, means: 'what follows the ?, without it' } }),
  fragment: s.string(),
  headers: s.map(s.string(), { description: 'All its headers, with cookies in Cookie.' }),
  headerOrder: s.list(s.string(), { description: 'The names of the headers, for a rule that inspects their order.' }),
  body: s.string(),
  bodyBase64: s.string({
    pattern: { regex: /^[A-Za-z\d+/\s]*={0,2}\s*$/, means: 'base64' },
    description: 'In place of body.',
  }),
  clientIP: s.string({
    normalize: (text, path, report) =>
      addressOf(text) === null
        ? report.error(path, `${show(text)} is not an address`, 'write it like 192.0.2.9')
        : text,
  }),
  country: s.oneOf(shapes.enums.CountryCode ?? [], { description: 'That of clientIP.' }),
  ja3Fingerprint: s.string(),
  ja4Fingerprint: s.string(),
  resourceType: s.oneOf(REGIONAL_RESOURCE_TYPES, { description: 'Decides how much of a large body WAF sees.' }),
  validToken: s.boolean({ description: 'Whether it has a token that passes CAPTCHA and challenge rules.' }),
});

const expectation = s.object({
  name: expectationName,
  request: s.needed(request),
  assume: s.map(s.oneOf(['match', 'no-match']), {
    description: 'Answers for what only AWS can judge, by the name of a rule, by rule/ruleInItsGroup, or by a label.',
  }),
  action: s.needed(s.oneOf(['allow', 'block', 'captcha', 'challenge'])),
  rule: s.string({ description: 'The rule that must decide, as rule or rule/ruleInItsGroup, or Default_Action.' }),
});

export const webAclTestSpec = s.object({
  webACL: s.needed(s.string({ minLength: 1, description: 'The WebACL object, as name or namespace/name.' })),
  expect: s.needed(s.list(expectation)),
});

export type WebAclTestSpec = s.Infer<typeof webAclTestSpec>;
export type Expected = s.Infer<typeof expectation>;
