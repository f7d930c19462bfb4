import * as s from '../schema/schema.ts';
import { show } from '../values.ts';

export type WafScope = 'REGIONAL' | 'CLOUDFRONT';

/** The only region that serves the CLOUDFRONT scope. */
export const CLOUDFRONT_REGION = 'us-east-1';

function wafTarget(kind: string): s.Target {
  const plural = `${kind.toLowerCase()}s`;
  return { group: 'wafv2.services.k8s.aws', kind, plural, field: 'status.ackResourceMetadata.arn' };
}

export const IP_SET = wafTarget('IPSet');
export const REGEX_PATTERN_SET = wafTarget('RegexPatternSet');
export const RULE_GROUP = wafTarget('RuleGroup');
export const WEB_ACL = wafTarget('WebACL');

/** What every call about a resource needs. */
export interface Address {
  Name: string;
  Scope: WafScope;
  Id: string;
}

export function addressIn(arn: string): Address | undefined {
  const [, scope, Name = '', Id = ''] = /:(regional|global)\/\w+\/([^/]+)\/([^/]+)$/.exec(arn) ?? [];
  return scope ? { Name, Scope: scope === 'global' ? 'CLOUDFRONT' : 'REGIONAL', Id } : undefined;
}

export function wafArnField({ kind }: s.Target): s.StringSchema {
  // A rule group that is shared from another account has a longer path.
  const regex = new RegExp(`^arn:[\\w-]+:wafv2:\\S+/${kind.toLowerCase()}/\\S+$`);
  return s.string({ awsName: 'ARN', pattern: { regex, means: `the ARN of a WAF ${kind}` } });
}

export const nameField = s.string({
  pattern: { regex: /^[\w-]{1,128}$/, means: '1 to 128 letters, digits, _ and -' },
  description: 'Fixed.',
});

/** The fields that all four kinds start with. */
export const identityFields = {
  name: s.required(nameField),
  scope: s.required(
    s.oneOf(['REGIONAL', 'CLOUDFRONT'], { description: `Fixed. CLOUDFRONT resources live in ${CLOUDFRONT_REGION}.` }),
  ),
  description: s.string({
    maxLength: 256,
    normalize(text, path, report) {
      // AWS reads an unset description back as empty, and ACK copies that into the spec.
      if (text === '') return undefined;
      if (/^[\w+=:#@/,.-][\w+=:#@/,.\s-]+[\w+=:#@/,.-]$/.test(text)) return text;
      const allowed = 'use at least 3 letters, digits, inner spaces and _ + = : # @ / - , .';
      return report.error(path, `${show(text)} is not a description that WAF accepts`, allowed);
    },
  }),
};
