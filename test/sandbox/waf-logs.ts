// Made-up records, in the shape that AWS's guide shows.

export const COMMON_RULES = 'AWS#AWSManagedRulesCommonRuleSet';

export const wafArn = (type: string, name: string) =>
  `arn:aws:wafv2:eu-north-1:111122223333:regional/${type}/${name}/a1b2c3d4-0000-4000-8000-000000000000`;

export function logRecord(request: object = {}, more: object = {}) {
  return {
    timestamp: 1_767_225_600_000,
    formatVersion: 1,
    webaclId: wafArn('webacl', 'site'),
    terminatingRuleId: 'Default_Action',
    terminatingRuleType: 'REGULAR',
    action: 'ALLOW',
    terminatingRuleMatchDetails: [],
    httpSourceName: 'ALB',
    httpSourceId: '111122223333-app/shop/0123456789abcdef',
    ruleGroupList: [],
    rateBasedRuleList: [],
    nonTerminatingMatchingRules: [],
    requestHeadersInserted: null,
    responseCodeSent: null,
    httpRequest: {
      clientIp: '192.0.2.9',
      country: 'SE',
      headers: [{ name: 'Host', value: 'shop.example.com' }],
      uri: '/',
      args: '',
      httpVersion: 'HTTP/1.1',
      httpMethod: 'GET',
      requestId: '1-00000000-000000000000000000000000',
      ...request,
    },
    ...more,
  };
}

export const match = (ruleId: string, action = 'COUNT', overriddenAction?: string) => ({
  ruleId,
  action,
  overriddenAction,
});

export const groupEntry = (ruleGroupId: string, more: object = {}) => ({
  ruleGroupId,
  terminatingRule: null,
  nonTerminatingMatchingRules: [],
  excludedRules: null,
  ...more,
});

export const endedBy = (terminatingRuleId: string, action = 'BLOCK') => ({ terminatingRuleId, action });

export const jsonLines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
