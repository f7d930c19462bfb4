export type Action = 'allow' | 'block' | 'captcha' | 'challenge' | 'monetize' | 'count';

/** AWS's own groups whose rules block, with the namespace of their labels. */
const BLOCKING_GROUPS: Record<string, string> = {
  AWSManagedRulesCommonRuleSet: 'core-rule-set',
  AWSManagedRulesAdminProtectionRuleSet: 'admin-protection',
  AWSManagedRulesKnownBadInputsRuleSet: 'known-bad-inputs',
  AWSManagedRulesSQLiRuleSet: 'sql-database',
  AWSManagedRulesLinuxRuleSet: 'linux-os',
  AWSManagedRulesUnixRuleSet: 'posix-os',
  AWSManagedRulesWindowsRuleSet: 'windows-os',
  AWSManagedRulesPHPRuleSet: 'php-app',
  AWSManagedRulesWordPressRuleSet: 'wordpress-app',
  AWSManagedRulesAmazonIpReputationList: 'amazon-ip-list',
  AWSManagedRulesAnonymousIpList: 'anonymous-ip-list',
};

/** Those that may also send a CAPTCHA or a challenge. */
const CHALLENGING_GROUPS: Record<string, string> = {
  AWSManagedRulesBotControlRuleSet: 'bot-control',
  AWSManagedRulesATPRuleSet: 'atp',
  AWSManagedRulesACFPRuleSet: 'acfp',
  AWSManagedRulesAntiDDoSRuleSet: 'anti-ddos',
};

/** Only the challenging groups label the state of a request's token. */
const TOKEN_PREFIXES = ['awswaf:managed:token:', 'awswaf:managed:captcha:'];

/** The one rule of a blocking group that only counts. */
const COUNTING_RULE = 'AWSManagedIPDDoSList';

/** What is published about a group whose rules are not. */
export interface Published {
  /** How its rules can end a request, unless they are overridden. */
  actions: Action[];
  /** Each of its labels starts with one of these. */
  labelPrefixes: string[];
}

export const ANY_ACTION: Action[] = ['block', 'captcha', 'challenge', 'allow'];

export function publishedOf(vendor: string, name: string): Published {
  const inTable = (table: Record<string, string>): boolean => vendor === 'AWS' && Object.hasOwn(table, name);
  const prefixIn = (table: Record<string, string>): string => `awswaf:managed:aws:${table[name]}:`;
  if (inTable(BLOCKING_GROUPS)) return { actions: ['block'], labelPrefixes: [prefixIn(BLOCKING_GROUPS)] };
  if (!inTable(CHALLENGING_GROUPS)) return { actions: ANY_ACTION, labelPrefixes: ['awswaf:managed:'] };
  return {
    actions: ['block', 'captcha', 'challenge'],
    labelPrefixes: [prefixIn(CHALLENGING_GROUPS), ...TOKEN_PREFIXES],
  };
}

/** The action that a rule has in its group, where the group leaves no choice. */
export function publishedAction({ actions }: Published, rule: string): Action | undefined {
  if (actions.length > 1) return undefined;
  return rule === COUNTING_RULE ? 'count' : actions[0];
}
