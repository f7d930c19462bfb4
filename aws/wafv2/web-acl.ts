import type { GetLoggingConfigurationResponse, LoggingConfiguration } from '@aws-sdk/client-wafv2';
import { asSet } from '../../core/values.ts';
import type { Disassociation } from '../../core/wafv2/web-acl/associations.ts';
import { webAcl } from '../../core/wafv2/web-acl/kind.ts';
import type { RawWebAcl, WebAclSpec } from '../../core/wafv2/web-acl/types.ts';
import type { Adapter, ReadRequest } from '../adapter.ts';
import { AwsError, tolerate } from '../errors.ts';
import type { Gateway } from '../gateway.ts';
import { stillAssociated, usersOf, usesAcl } from './associations.ts';
import { inTurn, readWaf } from './calls.ts';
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

async function readAssociated(aws: Gateway, arn: string, { spec, ledger }: ReadRequest<WebAclSpec>): Promise<string[]> {
  if (spec && !spec.resourceARNs && !ledger?.attachments) return [];
  const listed = asSet([...(spec?.resourceARNs ?? []), ...(ledger?.attachments ?? [])]);
  const uses = await Promise.all(listed.map((resource) => usesAcl(aws, resource, arn)));
  return listed.filter((_, index) => uses[index]);
}

async function readAttached(
  aws: Gateway,
  { ARN }: RawWebAcl,
  request: ReadRequest<WebAclSpec>,
): Promise<Partial<RawWebAcl>> {
  const denied: RawWebAcl['denied'] = {};
  // A missing permission for these must not hold back an edit of the rules. A delete or an import needs the truth.
  const noting = (part: keyof typeof denied) => (error: unknown) => {
    if (!request.spec || !(error instanceof AwsError) || error.failure !== 'denied') throw error;
    denied[part] = `${error.operation} failed with ${error.code}: ${error.message.replace(/\.?$/, '.')}`;
    return undefined;
  };
  const associated: () => Promise<string[]> =
    request.depth === 'sweep'
      ? () => stillAssociated(aws, ARN, request.spec?.resourceARNs ?? [])
      : () => readAssociated(aws, ARN, request);
  const logging = (): Promise<LoggingConfiguration | undefined> => readLogging(aws, ARN, request);
  return {
    logging: await (request.depth === 'sweep' ? inTurn(aws, readLogging, logging) : logging()).catch(noting('logging')),
    associated: await associated().catch(noting('associated')),
    denied,
  };
}

const basics = wafAdapter(webAcl, readAttached);

export const webAclAdapter: Adapter<WebAclSpec, RawWebAcl> = {
  ...basics,
  facts: capacityFacts,

  async dependents(aws, { id, arn = '', spec: { scope, resourceARNs: ours = [] } }, { thorough } = {}) {
    const isWorthAsking = thorough || ours.length > 0 || Inventory.of(aws, webAcl.name).isInUse(id);
    const users = isWorthAsking ? await usersOf(aws, arn, scope, ours) : [];
    return users.filter((user) => !ours.includes(user)).map((user) => ({ id: user, description: user }));
  },

  perform(aws, step, beforeSend) {
    if (step.operation !== 'DisassociateWebACL') return basics.perform(aws, step, beforeSend);
    // The call removes whichever ACL the resource has, and another may have taken over while it waited its turn.
    return aws.write(step, async () => {
      const { ResourceArn } = step.input as { ResourceArn: string };
      if (!(await usesAcl(aws, ResourceArn, (step as Disassociation).webAclArn ?? ''))) {
        const message = `${ResourceArn} no longer uses this web ACL`;
        throw new AwsError({ operation: step.operation, code: 'StaleRead', message });
      }
      await beforeSend();
    });
  },
};
