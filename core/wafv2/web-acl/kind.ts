import type { Rule } from '@aws-sdk/client-wafv2';
import type { PlanContext } from '../../plan/context.ts';
import type { Block } from '../../plan/plan.ts';
import * as s from '../../schema/schema.ts';
import { compact, sameValue } from '../../values.ts';
import { WEB_ACL } from '../fields.ts';
import { modelOf } from '../model/model.ts';
import { basicsOf, identityStatus, wafKind } from '../resource.ts';
import { checkResponseBodies, settingsOf, withOthersSettings, withRules } from '../rules.ts';
import { checkAssociations, disassociation, resourceArnsField, updateAssociations } from './associations.ts';
import { checkLogging, loggingModel, observeLogging, ownSettings, updateLogging } from './logging.ts';
import { isShieldRule, shieldCapacity } from './shield.ts';
import type { LiveWebAcl, RawWebAcl, WebAclSpec } from './types.ts';

const MAX_CAPACITY = 5000;

const model = modelOf((structures) => settingsOf(structures, 'CreateWebACLRequest'));

const resets = {
  loggingConfiguration: undefined,
  dataProtectionConfig: undefined,
  onSourceDDoSProtectionConfig: undefined,
  monetizationConfig: undefined,
};

const basics = basicsOf<WebAclSpec, RawWebAcl>({
  target: WEB_ACL,
  noun: 'web ACL',
  model,
  otherFields: () => ({ loggingConfiguration: loggingModel.stored(), resourceARNs: resourceArnsField }),
  fixed: ['applicationConfig'],
});

/** Shield's rules stay, unless the spec has a rule of the same name. */
function keptRules(spec: WebAclSpec | undefined, { raw }: LiveWebAcl): Rule[] {
  return (raw?.Rules ?? []).filter(
    (rule) => isShieldRule(rule) && !spec?.rules?.some(({ name }) => name === rule.Name),
  );
}

function overCapacity(kept: readonly Rule[], { facts }: PlanContext): Block | undefined {
  const shields = kept.reduce((sum, rule) => sum + (shieldCapacity(rule) ?? 0), 0);
  if ((facts.capacity ?? 0) + shields <= MAX_CAPACITY) return undefined;
  const need = `The rules need ${facts.capacity} capacity units${shields > 0 ? `, Shield's need ${shields} more` : ''}`;
  const remedy = 'Remove or simplify rules; a rule group costs its whole declared capacity.';
  return { reason: 'QuotaExceeded', message: `${need}, and a web ACL holds ${MAX_CAPACITY}. ${remedy}` };
}

export const webAcl = wafKind(basics, {
  description: 'WAF rules and a default action, which protect load balancers, APIs and distributions.',
  status: s.object({
    ...identityStatus,
    capacity: s.integer({ description: 'The capacity units that the rules in AWS need.' }),
    applicationIntegrationURL: s.string(),
    keptRules: s.list(s.string(), { description: 'Rules that Shield Advanced added, which are left in place.' }),
  }),
  columns: [...basics.columns, { name: 'Capacity', type: 'integer', jsonPath: '.status.capacity' }],
  resets,
  attachments: (spec) => spec.resourceARNs,

  canonicalize(spec, report) {
    const { loggingConfiguration: logging } = spec;
    checkResponseBodies(basics.schema(), spec, report);
    checkAssociations(spec, report);
    if (logging) checkLogging(logging, report);
    return basics.canonicalize({ ...spec, loggingConfiguration: logging && ownSettings(logging) }, report);
  },

  observe(raw) {
    const isDefault = sameValue(raw.OnSourceDDoSProtectionConfig, { ALBLowReputationMode: 'ACTIVE_UNDER_DDOS' });
    const live = basics.observe({
      ...raw,
      Rules: raw.Rules?.filter((rule) => !isShieldRule(rule)),
      OnSourceDDoSProtectionConfig: isDefault ? undefined : raw.OnSourceDDoSProtectionConfig,
    });
    const resourceARNs = raw.associated?.length ? raw.associated.toSorted() : undefined;
    return {
      ...live,
      spec: compact({ ...live.spec, loggingConfiguration: observeLogging(raw.logging), resourceARNs }),
      raw,
    };
  },

  statusOf(live, spec) {
    const names = keptRules(spec, live).map((rule) => rule.Name);
    return { keptRules: names.length > 0 ? names.sort() : undefined };
  },

  create: (spec, context) => ({
    ...basics.create(spec, context),
    // AWS refuses a second web ACL of the same name.
    repeatable: true,
    block: overCapacity([], context),
    initial: compact({ ...spec, loggingConfiguration: undefined, resourceARNs: undefined }),
  }),

  update(spec, live, context) {
    const wanted = withOthersSettings(spec, live, resets, context);
    const kept = keptRules(spec, live);
    const declared = live.raw?.Rules?.filter((rule) => isShieldRule(rule) && !kept.includes(rule)) ?? [];
    const rules = [...(live.spec.rules ?? []), ...((model.fromAws({ Rules: declared }) as WebAclSpec).rules ?? [])];
    const updates = basics.update(wanted, { ...live, spec: { ...live.spec, rules } });
    return [
      ...withRules(updates, kept, overCapacity(kept, context)),
      ...updateAssociations(spec, live),
      ...updateLogging(wanted.loggingConfiguration, live),
    ];
  },

  remove: (live, context) => [
    ...(live.spec.resourceARNs ?? []).map((arn) => disassociation(arn, live)),
    ...basics.remove(live, context),
  ],
});
