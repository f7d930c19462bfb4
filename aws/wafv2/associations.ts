import {
  ResourceType,
  type GetWebACLForResourceResponse,
  type ListResourcesForWebACLResponse,
} from '@aws-sdk/client-wafv2';
import { asSet, groupedBy } from '../../core/values.ts';
import type { WafScope } from '../../core/wafv2/fields.ts';
import { resourceTypeOf } from '../../core/wafv2/web-acl/resource-types.ts';
import { tolerate } from '../errors.ts';
import type { Gateway } from '../gateway.ts';
import { inTurn, readWaf } from './calls.ts';

export async function aclOf(aws: Gateway, ResourceArn: string): Promise<string | undefined> {
  // A resource that WAF does not know has no ACL. Associating it reports why, and holds back nothing else.
  const output = await readWaf<GetWebACLForResourceResponse>(aws, 'GetWebACLForResource', { ResourceArn }).catch(
    tolerate('not-found', 'not-ready', 'invalid'),
  );
  return output?.WebACL?.ARN;
}

async function usersOfType(aws: Gateway, WebACLArn: string, type: ResourceType): Promise<string[]> {
  const input = { WebACLArn, ResourceType: type };
  // Not every region has every type.
  const output = await readWaf<ListResourcesForWebACLResponse>(aws, 'ListResourcesForWebACL', input).catch(
    tolerate('invalid'),
  );
  return output?.ResourceArns ?? [];
}

export async function usesAcl(aws: Gateway, resource: string, acl: string): Promise<boolean> {
  // An Amplify app's ACL is in us-east-1, where WAF refuses to look up an app of another region.
  if (resourceTypeOf(resource) === 'AMPLIFY') return (await usersOfType(aws, acl, 'AMPLIFY')).includes(resource);
  return (await aclOf(aws, resource)) === acl;
}

/**
 * For a sweep: those of the resources that still use the ACL. It takes one call for each type, and one ACL at a time,
 * so that no edit or deletion queues behind a whole sweep.
 */
export async function stillAssociated(aws: Gateway, acl: string, resources: readonly string[]): Promise<string[]> {
  const users: string[] = [];
  for (const [type, ofType] of groupedBy(resources, (resource) => resourceTypeOf(resource) ?? '')) {
    await inTurn(aws, stillAssociated, async () => {
      const listed = type ? await usersOfType(aws, acl, type as ResourceType).catch(tolerate('denied')) : undefined;
      for (const resource of ofType) {
        if (listed ? listed.includes(resource) : await usesAcl(aws, resource, acl)) users.push(resource);
      }
    });
  }
  return users;
}

/**
 * Everything that uses the ACL, but for CloudFront distributions. A role may well be denied the types that `ours` do
 * not have. If one of those does use the ACL, AWS refuses its deletion.
 */
export async function usersOf(aws: Gateway, acl: string, scope: WafScope, ours: readonly string[]): Promise<string[]> {
  const ourTypes = asSet(ours.map(resourceTypeOf));
  const users: string[] = [];
  for (const type of Object.values(ResourceType).filter((one) => (one === 'AMPLIFY') === (scope === 'CLOUDFRONT'))) {
    const listing = usersOfType(aws, acl, type);
    users.push(...((await (ourTypes.includes(type) ? listing : listing.catch(tolerate('denied')))) ?? []));
  }
  return users;
}
