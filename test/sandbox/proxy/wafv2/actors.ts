import type { Context, Place } from '../model.ts';
import { capacityOf } from './rules.ts';
import { current, newUuid, save } from './store.ts';

// What other AWS services do to a web ACL. Each change also changes the lock token.

interface Cloud {
  context(place: Place): Context;
}

function rewrite(cloud: Cloud, arn: string, change: (acl: any, context: Context) => object) {
  const [, , , region, account] = arn.split(':');
  const context = cloud.context({ account, region });
  const stored = current(context, arn);
  const body = { ...stored.body, ...change(stored.body, context) };
  save(context, arn, {
    ...stored,
    body: { ...body, Capacity: capacityOf(context, body.Rules) },
    LockToken: newUuid(context),
  });
}

const groupRule = (Name: string, Priority: number, Statement: object) => ({
  Name,
  Priority,
  Statement,
  OverrideAction: { None: {} },
  VisibilityConfig: { SampledRequestsEnabled: true, CloudWatchMetricsEnabled: true, MetricName: Name },
});

/** Adds Shield Advanced's mitigation rule, and with `antiDDoS` its second one. */
export function addShieldRules(cloud: Cloud, arn: string, { antiDDoS = false } = {}) {
  rewrite(cloud, arn, ({ Id, Rules }, context) => {
    const name = `ShieldMitigationRuleGroup_${context.account}_${Id}_${newUuid(context)}`;
    const scope = arn.split(':')[5].split('/')[0];
    const ARN = `arn:aws:wafv2:${context.region}:999999999999:${scope}/rulegroup/${name}/${newUuid(context)}`;
    const Name = 'AWSManagedRulesAntiDDoSRuleSet';
    const second = groupRule(Name, 9_999_999, { ManagedRuleGroupStatement: { VendorName: 'AWS', Name } });
    const mitigation = groupRule(name, 10_000_000, { RuleGroupReferenceStatement: { ARN } });
    return { Rules: [...Rules, ...(antiDDoS ? [second] : []), mitigation] };
  });
}

/** Puts the ACL under a Firewall Manager policy. A `managed` ACL is Firewall Manager's own, and cannot be deleted. */
export function addFirewallManager(cloud: Cloud, arn: string, { managed = false } = {}) {
  const group = (Name: string) => {
    const { Statement, ...rule } = groupRule(`FMManaged-${Name}`, 1, {
      ManagedRuleGroupStatement: { VendorName: 'AWS', Name },
    });
    return { ...rule, FirewallManagerStatement: Statement };
  };
  rewrite(cloud, arn, () => ({
    ManagedByFirewallManager: managed,
    RetrofittedByFirewallManager: !managed,
    PreProcessFirewallManagerRuleGroups: [group('AWSManagedRulesAmazonIpReputationList')],
    PostProcessFirewallManagerRuleGroups: [group('AWSManagedRulesAnonymousIpList')],
  }));
}
