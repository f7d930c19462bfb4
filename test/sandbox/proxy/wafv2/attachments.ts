import { fail } from '../errors.ts';
import type { Context, Module } from '../model.ts';
import {
  current,
  invalid,
  nonexistent,
  overLimit,
  pageOf,
  read,
  save,
  scopePrefix,
  unavailable,
  visible,
} from './store.ts';

export function mergedTags(tags: any[], added: any[]) {
  if (added.some(({ Key }) => /^aws:/i.test(Key))) invalid("Tag keys starting with 'aws:' are reserved.");
  const byKey = new Map([...tags, ...added].map((tag) => [tag.Key, tag]));
  if (byKey.size > 50) overLimit('tags');
  return [...byKey.values()];
}

const resourceTypes = Object.entries({
  APPLICATION_LOAD_BALANCER: /^arn:aws:elasticloadbalancing:.*:loadbalancer\/app\//,
  API_GATEWAY: /^arn:aws:apigateway:.*\/stages\//,
  APPSYNC: /^arn:aws:appsync:/,
  COGNITO_USER_POOL: /^arn:aws:cognito-idp:/,
  APP_RUNNER_SERVICE: /^arn:aws:apprunner:/,
  VERIFIED_ACCESS_INSTANCE: /^arn:aws:ec2:.*:verified-access-instance\//,
  AMPLIFY: /^arn:aws:amplify:/,
  AGENTCORE_GATEWAY: /^arn:aws:bedrock-agentcore:/,
});

const resourceTypeOf = (arn: string) => resourceTypes.find(([, pattern]) => pattern.test(arn))?.[0];

function checkResource(context: Context, arn: string) {
  // An Amplify app of any region is associated in us-east-1, but can be looked up only if it is there itself.
  const isGlobal = resourceTypeOf(arn) === 'AMPLIFY' && context.operation !== 'GetWebACLForResource';
  const region = isGlobal ? 'us-east-1' : arn.split(':')[3];
  if (!resourceTypeOf(arn) || region !== context.region) invalid(`The ARN isn't valid: ${arn}`);
  if (!context.settings.wafResourceExists(arn)) nonexistent();
}

const protectorOf = (context: Context, arn: string) =>
  visible(context, 'arn:aws:wafv2:').find(({ resources }) => resources.includes(arn));

function disassociate(context: Context, arn: string) {
  const acl = protectorOf(context.at(), arn);
  if (acl) save(context, acl.body.ARN, { ...acl, resources: acl.resources.filter((each) => each !== arn) });
}

function aclToChange(context: Context, arn: string) {
  if (!arn.includes('/webacl/')) invalid(`The ARN isn't that of a web ACL: ${arn}`);
  return current(context, arn, unavailable);
}

const destination = /^arn:aws:(logs:.*:log-group:|s3:::|firehose:.*:deliverystream\/)aws-waf-logs-/;
const redactable = ['UriPath', 'QueryString', 'SingleHeader', 'Method'];

function checkLogging({ LogDestinationConfigs: destinations, RedactedFields = [] }: any) {
  if (destinations.length > 1) overLimit('logging destinations');
  if (!destination.test(destinations[0]) || destinations[0].endsWith(':*'))
    invalid(`The ARN isn't valid., field: LOG_DESTINATION, parameter: ${destinations[0]}`);
  if (RedactedFields.some((field) => !redactable.includes(Object.keys(field)[0])))
    invalid('That field cannot be redacted.');
}

function refuseManagedLogging(context: Context, configuration: any) {
  if (configuration?.ManagedByFirewallManager && !context.direct) {
    fail('AccessDeniedException', 'Firewall Manager manages this logging configuration.');
  }
}

/** Tags, logging and associations. None of them changes a lock token. */
export const wafAttachments: Module = {
  service: 'wafv2',
  operations: {
    TagResource({ ResourceARN, Tags }, context) {
      const stored = current(context, ResourceARN);
      save(context, ResourceARN, { ...stored, tags: mergedTags(stored.tags, Tags) });
    },

    UntagResource({ ResourceARN, TagKeys }, context) {
      const stored = current(context, ResourceARN);
      save(context, ResourceARN, { ...stored, tags: stored.tags.filter(({ Key }) => !TagKeys.includes(Key)) });
    },

    ListTagsForResource(input, context) {
      const { ResourceARN } = input;
      const { items, marker, more } = pageOf(context, input, read(context, ResourceARN).tags, ({ Key }) => Key);
      return { TagInfoForResource: { ResourceARN, TagList: items }, NextMarker: more ? marker : undefined };
    },

    PutLoggingConfiguration({ LoggingConfiguration: given }, context) {
      const acl = aclToChange(context, given.ResourceArn);
      checkLogging(given);
      const defaults = { LogScope: 'CUSTOMER', LogType: 'WAF_LOGS', ManagedByFirewallManager: false };
      const LoggingConfiguration = { ...defaults, ...given, RedactedFields: given.RedactedFields?.toReversed() };
      const { LogScope } = LoggingConfiguration;
      refuseManagedLogging(context, acl.logging[LogScope]);
      save(context, given.ResourceArn, { ...acl, logging: { ...acl.logging, [LogScope]: LoggingConfiguration } });
      return { LoggingConfiguration };
    },

    GetLoggingConfiguration: ({ ResourceArn, LogScope = 'CUSTOMER' }, context) => ({
      LoggingConfiguration: read(context, ResourceArn).logging[LogScope] ?? nonexistent(),
    }),

    DeleteLoggingConfiguration({ ResourceArn, LogScope = 'CUSTOMER' }, context) {
      const acl = aclToChange(context, ResourceArn);
      const { [LogScope]: deleted, ...logging } = acl.logging;
      refuseManagedLogging(context, deleted ?? nonexistent());
      save(context, ResourceArn, { ...acl, logging });
    },

    ListLoggingConfigurations(input, context) {
      const { Scope, LogScope = 'CUSTOMER' } = input;
      const all = visible(context, scopePrefix(context, Scope)).flatMap(({ logging }) => logging[LogScope] ?? []);
      const { items, marker } = pageOf(context, input, all, ({ ResourceArn }) => ResourceArn);
      return { LoggingConfigurations: items, NextMarker: marker };
    },

    AssociateWebACL({ WebACLArn, ResourceArn }, context) {
      aclToChange(context, WebACLArn);
      checkResource(context, ResourceArn);
      if (WebACLArn.includes(':global/') !== (resourceTypeOf(ResourceArn) === 'AMPLIFY')) {
        invalid('The scope of the web ACL does not suit the resource.');
      }
      disassociate(context, ResourceArn);
      const acl = current(context, WebACLArn);
      save(context, WebACLArn, { ...acl, resources: [...acl.resources, ResourceArn] });
    },

    DisassociateWebACL({ ResourceArn }, context) {
      checkResource(context, ResourceArn);
      disassociate(context, ResourceArn);
    },

    GetWebACLForResource({ ResourceArn }, context) {
      checkResource(context, ResourceArn);
      return { WebACL: protectorOf(context, ResourceArn)?.body };
    },

    // Without a type, WAF lists load balancers only.
    ListResourcesForWebACL: ({ WebACLArn, ResourceType = 'APPLICATION_LOAD_BALANCER' }, context) => ({
      ResourceArns: read(context, WebACLArn).resources.filter((arn) => resourceTypeOf(arn) === ResourceType),
    }),
  },
};
