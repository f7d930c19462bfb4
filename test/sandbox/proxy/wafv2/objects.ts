import { isDeepStrictEqual } from 'node:util';
import { parseCidr } from '../cidr.ts';
import { fail } from '../errors.ts';
import type { Context, Handler, Module } from '../model.ts';
import { mergedTags } from './attachments.ts';
import { capacityOf, checkResponseBodies, checkRules, referencedArns } from './rules.ts';
import { current, invalid, newUuid, objectStore, overLimit, pageOf, read, save, typePrefix, visible } from './store.ts';
import type { Stored } from './store.ts';

const mostCapacity = 5000;

function addressOf(text: string, version: string) {
  const cidr = parseCidr(text);
  if (`IPV${cidr?.family}` !== version || cidr.length === 0 || cidr.hasHostBits) {
    invalid(`The parameter contains formatting that is not valid., field: IP_ADDRESS, parameter: ${text}`);
  }
  return cidr.family === 6 ? `${cidr.base.toFixedLengthString()}/${cidr.length}` : cidr.network;
}

function checkedRules(context: Context, input: any, owner: string) {
  checkRules(context, input, owner);
  checkResponseBodies(input);
  const vendors = (input.Rules ?? []).map(({ Statement }) => Statement.ManagedRuleGroupStatement?.VendorName);
  if (vendors.some((vendor) => context.settings.unsubscribedVendors.includes(vendor))) {
    fail(
      'WAFSubscriptionNotFoundException',
      "You tried to use a managed rule group that's available by subscription, but you aren't subscribed to it yet.",
    );
  }
  return (input.Rules ?? []).toSorted((a, b) => a.Priority - b.Priority);
}

const labelNamespace = ({ account }: Context, type: string, name: string) => `awswaf:${account}:${type}:${name}:`;

/** Per type: its quota, what an update keeps, and the members that WAF checks, reorders or derives. */
const types = {
  IPSet: {
    quota: 'ipSetsPerScope',
    kept: ['IPAddressVersion'],
    derive({ Addresses, IPAddressVersion }) {
      if (Addresses.length > 10_000) overLimit('addresses in an IP set');
      return { Addresses: [...new Set(Addresses.map((text) => addressOf(text, IPAddressVersion)))].reverse() };
    },
  },
  RegexPatternSet: {
    quota: 'regexPatternSetsPerScope',
    kept: [],
    derive({ RegularExpressionList }) {
      if (RegularExpressionList.length > 10) overLimit('patterns in a regex pattern set');
      return { RegularExpressionList: RegularExpressionList.toReversed() };
    },
  },
  RuleGroup: {
    quota: 'ruleGroupsPerScope',
    kept: ['Capacity'],
    derive(input, context: Context) {
      const Rules = checkedRules(context, input, 'RuleGroup');
      if (input.Capacity > mostCapacity) overLimit('capacity of a rule group');
      if (capacityOf(context, Rules) > input.Capacity)
        invalid('You exceeded the capacity limit for a rule group or web ACL.');
      const LabelNamespace = labelNamespace(context, 'rulegroup', input.Name);
      const labels = Rules.flatMap(({ RuleLabels = [] }) =>
        RuleLabels.map(({ Name }) => ({ Name: LabelNamespace + Name })),
      );
      return { Rules, LabelNamespace, AvailableLabels: labels.length > 0 ? labels : undefined };
    },
  },
  WebACL: {
    quota: 'webACLsPerScope',
    kept: [
      'ApplicationConfig',
      'ManagedByFirewallManager',
      'RetrofittedByFirewallManager',
      'PreProcessFirewallManagerRuleGroups',
      'PostProcessFirewallManagerRuleGroups',
    ],
    derive(input, context: Context) {
      const Rules = checkedRules(context, input, 'WebACL');
      const Capacity = capacityOf(context, Rules);
      if (Capacity > mostCapacity) overLimit('capacity of a web ACL');
      if (input.TokenDomains?.length > 10) overLimit('token domains');
      return {
        Rules,
        Capacity,
        TokenDomains: input.TokenDomains?.toReversed(),
        LabelNamespace: labelNamespace(context, 'webacl', input.Name),
        ManagedByFirewallManager: input.ManagedByFirewallManager ?? false,
        RetrofittedByFirewallManager: input.RetrofittedByFirewallManager ?? false,
        OnSourceDDoSProtectionConfig: input.OnSourceDDoSProtectionConfig ?? {
          ALBLowReputationMode: 'ACTIVE_UNDER_DDOS',
        },
      };
    },
  },
};

function arnOf(context: Context, type: string, { ARN, Scope, Name, Id }: any) {
  if (!ARN && !(Scope && Name && Id)) invalid('Give either the ARN, or the name, scope and id.');
  return ARN ?? `${typePrefix(context, Scope, type)}${Name}/${Id}`;
}

const summaryOf = ({ body: { Name, Id, Description, ARN }, LockToken }: Stored) => ({
  Name,
  Id,
  Description,
  ARN,
  LockToken,
});

function locked(context: Context, type: string, input: any) {
  const stored = current(context, arnOf(context, type, input));
  if (stored.LockToken !== input.LockToken) {
    fail(
      'WAFOptimisticLockException',
      "AWS WAF couldn't save your changes because someone changed the resource after you read it.",
    );
  }
  return stored;
}

function operationsOf(type: Stored['type']): Record<string, Handler> {
  const { quota, kept } = types[type];
  const bodyOf = (input, context) => ({ Description: '', ...input, ...types[type].derive(input, context) });
  return {
    [`Create${type}`]({ Tags = [], ...input }, context) {
      const Id = newUuid(context);
      const body = bodyOf({ ...input, Id, ARN: arnOf(context, type, { ...input, Id }) }, context);
      const siblings = visible(context.at(), typePrefix(context, input.Scope, type));
      if (siblings.some((each) => each.body.Name === input.Name)) {
        fail(
          'WAFDuplicateItemException',
          "AWS WAF couldn't perform the operation because some resource in your request is a duplicate of an existing one.",
        );
      }
      if (siblings.length >= context.settings[quota]) overLimit(`${type}s`);
      const stored = {
        type,
        body,
        LockToken: newUuid(context),
        tags: mergedTags([], Tags),
        logging: {},
        resources: [],
      };
      save(context, body.ARN, stored);
      return { Summary: summaryOf(stored) };
    },

    [`Get${type}`](input, context) {
      const { body, LockToken } = read(context, arnOf(context, type, input));
      return { [type]: body, LockToken };
    },

    [`List${type}s`](input, context) {
      const all = visible(context, typePrefix(context, input.Scope, type)).map(summaryOf);
      const { items, marker } = pageOf(context, input, all, ({ Name }) => Name);
      return { [`${type}s`]: items, NextMarker: marker };
    },

    [`Update${type}`](input, context) {
      const stored = locked(context, type, input);
      const { ARN, ApplicationConfig } = stored.body;
      if (ApplicationConfig && !isDeepStrictEqual(input.ApplicationConfig ?? ApplicationConfig, ApplicationConfig)) {
        invalid('ApplicationConfig cannot be changed.');
      }
      const fixed = Object.fromEntries(kept.map((name) => [name, stored.body[name]]));
      const next = { ...stored, body: bodyOf({ ...fixed, ...input, ARN }, context), LockToken: newUuid(context) };
      save(context, ARN, next);
      return { NextLockToken: next.LockToken };
    },

    [`Delete${type}`](input, context) {
      const { body, resources } = locked(context, type, input);
      if (body.ManagedByFirewallManager) fail('WAFInvalidOperationException', 'Firewall Manager manages this web ACL.');
      const others = [...context.state(objectStore).values()];
      if (resources.length > 0 || others.some((other) => referencedArns(other.body.Rules).includes(body.ARN))) {
        fail(
          'WAFAssociatedItemException',
          "AWS WAF couldn't perform the operation because your resource is being used by another resource.",
        );
      }
      save(context, body.ARN, undefined);
    },
  };
}

export const wafObjects: Module = {
  service: 'wafv2',
  operations: {
    ...Object.assign({}, ...Object.keys(types).map(operationsOf)),
    CheckCapacity(input, context) {
      checkRules(context, input, 'WebACL');
      return { Capacity: capacityOf(context, input.Rules) };
    },
  },
};
