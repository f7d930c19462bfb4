import type { PlanItem, Step } from '../../plan/plan.ts';
import type { Reporter } from '../../problems.ts';
import * as s from '../../schema/schema.ts';
import { wafStep } from '../resource.ts';
import { resourceTypeOf } from './resource-types.ts';
import type { LiveWebAcl, WebAclSpec } from './types.ts';
import { unreadable } from './unreadable.ts';

const FIELD = 'resourceARNs';
const LANE = 'disassociations';

/** The call names only the resource, so the step says which ACL it means to take away. */
export interface Disassociation extends Step {
  webAclArn: string | undefined;
}

export const resourceArnsField = s.set(
  s.string({
    pattern: {
      regex: /^arn:[\w-]+:(?!cloudfront:)[\w-]+:[\w-]+:\d*:\S+$/,
      means: 'the ARN of a regional resource, such as a load balancer',
    },
  }),
  {
    addition: true,
    description:
      'Regional resources to protect, or Amplify apps under the CLOUDFRONT scope. With none listed, associations are left alone.',
  },
);

export function checkAssociations({ scope, resourceARNs }: WebAclSpec, report: Reporter): void {
  for (const [index, arn] of (resourceARNs ?? []).entries()) {
    const isApp = resourceTypeOf(arn ?? '') === 'AMPLIFY';
    if (!arn || !scope || isApp === (scope === 'CLOUDFRONT')) continue;
    if (isApp) report.error(['spec', FIELD, index], 'is an Amplify app, which needs the CLOUDFRONT scope');
    else report.error(['spec', FIELD, index], 'needs the REGIONAL scope', 'under CLOUDFRONT, list only Amplify apps');
  }
}

export function disassociation(ResourceArn: string, live: LiveWebAcl): Disassociation {
  const changes = [{ field: FIELD, actual: ResourceArn }];
  return {
    ...wafStep('DisassociateWebACL', { ResourceArn }, `stop protecting ${ResourceArn}`, changes),
    webAclArn: live.arn,
  };
}

export function updateAssociations(spec: WebAclSpec, live: LiveWebAcl): PlanItem[] {
  const { resourceARNs: wanted } = spec;
  const { resourceARNs: actual = [] } = live.spec;
  if (!wanted) return [];
  const denial = live.raw?.denied?.associated;
  if (denial) return [unreadable(FIELD, denial, LANE)];
  // These share the lane of the update, so that no resource is put behind rules that are about to be replaced.
  const additions = wanted
    .filter((arn) => !actual.includes(arn))
    .map((ResourceArn) =>
      wafStep('AssociateWebACL', { WebACLArn: live.arn, ResourceArn }, `protect ${ResourceArn}`, [
        { field: FIELD, wanted: ResourceArn },
      ]),
    );
  const removals = actual
    .filter((arn) => !wanted.includes(arn))
    .map((arn) => ({ ...disassociation(arn, live), lane: LANE }));
  return [...additions, ...removals];
}
