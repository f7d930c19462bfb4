import {
  ResourceType,
  type GetLoggingConfigurationResponse,
  type GetWebACLForResourceResponse,
  type ListResourcesForWebACLResponse,
  type LoggingConfiguration,
} from '@aws-sdk/client-wafv2';
import { asSet } from '../../core/values.ts';
import type { Disassociation } from '../../core/wafv2/web-acl/associations.ts';
import { webAcl } from '../../core/wafv2/web-acl/kind.ts';
import type { RawWebAcl, WebAclSpec } from '../../core/wafv2/web-acl/types.ts';
import type { Adapter, ReadRequest } from '../adapter.ts';
import { AwsError, tolerate } from '../errors.ts';
import type { Gateway } from '../gateway.ts';
import { readWaf } from './calls.ts';
import { capacityFacts } from './capacity.ts';
import { Inventory } from './inventory.ts';
import { wafAdapter } from './resource.ts';

async function readLogging(
  aws: Gateway,
  ResourceArn: string,
  { spec, ledger }: ReadRequest<WebAclSpec>,
): Promise<LoggingConfiguration | undefined> {
  const isOurs = spec && (spec.loggingConfiguration ?? ledger?.fields?.includes('loggingConfiguration'));
  const isImport = !spec && !ledger;
  if (!isOurs && !isImport) return undefined;
  const output = await readWaf<GetLoggingConfigurationResponse>(aws, 'GetLoggingConfiguration', { ResourceArn }).catch(
    tolerate('not-found'),
  );
  return output?.LoggingConfiguration;
}

async function aclOf(aws: Gateway, ResourceArn: string): Promise<string | undefined> {
  // A resource that WAF does not know has no ACL. Associating it reports why, and holds back nothing else.
  const output = await readWaf<GetWebACLForResourceResponse>(aws, 'GetWebACLForResource', { ResourceArn }).catch(
    tolerate('not-found', 'not-ready', 'invalid'),
  );
  return output?.WebACL?.ARN;
}

async function readAssociated(aws: Gateway, arn: string, { spec, ledger }: ReadRequest<WebAclSpec>): Promise<string[]> {
  if (spec && !spec.resourceARNs) return [];
  const listed = asSet([...(spec?.resourceARNs ?? []), ...(ledger?.attachments ?? [])]);
  const acls = await Promise.all(listed.map((resource) => aclOf(aws, resource)));
  return listed.filter((_, index) => acls[index] === arn);
}

async function usersOf(aws: Gateway, WebACLArn: string | undefined): Promise<string[]> {
  const users: string[] = [];
  for (const type of Object.values(ResourceType)) {
    const input = { WebACLArn, ResourceType: type };
    // Not every region has every type.
    const output = await readWaf<ListResourcesForWebACLResponse>(aws, 'ListResourcesForWebACL', input).catch(
      tolerate('invalid'),
    );
    users.push(...(output?.ResourceArns ?? []));
  }
  return users;
}

const basics = wafAdapter(webAcl, async (aws, { ARN }, request) => {
  const denied: RawWebAcl['denied'] = {};
  // A missing permission for these must not hold back an edit of the rules. A delete or an import needs the truth.
  const noting = (part: keyof typeof denied) => (error: unknown) => {
    if (!request.spec || !(error instanceof AwsError) || error.failure !== 'denied') throw error;
    denied[part] = `${error.operation} failed with ${error.code}: ${error.message.replace(/\.?$/, '.')}`;
    return undefined;
  };
  return {
    logging: await readLogging(aws, ARN, request).catch(noting('logging')),
    associated: await readAssociated(aws, ARN, request).catch(noting('associated')),
    denied,
  };
});

export const webAclAdapter: Adapter<WebAclSpec, RawWebAcl> = {
  ...basics,
  facts: capacityFacts,

  async dependents(aws, { id, arn, spec: { scope, resourceARNs: ours = [] } }, { thorough } = {}) {
    const isWorthAsking = thorough || ours.length > 0 || Inventory.of(aws, webAcl.name).isInUse(id);
    const users = isWorthAsking && scope === 'REGIONAL' ? await usersOf(aws, arn) : [];
    return users.filter((user) => !ours.includes(user)).map((user) => ({ id: user, description: user }));
  },

  perform(aws, step, beforeSend) {
    if (step.operation !== 'DisassociateWebACL') return basics.perform(aws, step, beforeSend);
    // The call removes whichever ACL the resource has, and another may have taken over while it waited its turn.
    return aws.write(step, async () => {
      const { ResourceArn } = step.input as { ResourceArn: string };
      if ((await aclOf(aws, ResourceArn)) !== (step as Disassociation).webAclArn) {
        const message = `${ResourceArn} no longer uses this web ACL`;
        throw new AwsError({ operation: step.operation, code: 'StaleRead', message });
      }
      await beforeSend();
    });
  },
};
