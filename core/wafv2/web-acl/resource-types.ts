import type { ResourceType } from '@aws-sdk/client-wafv2';

const TYPE_BY_SERVICE = new Map<string, ResourceType>([
  ['amplify', 'AMPLIFY'],
  ['apigateway', 'API_GATEWAY'],
  ['apprunner', 'APP_RUNNER_SERVICE'],
  ['appsync', 'APPSYNC'],
  ['bedrock-agentcore', 'AGENTCORE_GATEWAY'],
  ['cognito-idp', 'COGNITO_USER_POOL'],
  ['ec2', 'VERIFIED_ACCESS_INSTANCE'],
  ['elasticloadbalancing', 'APPLICATION_LOAD_BALANCER'],
]);

/** What WAF calls the resource of this ARN. Undefined for a sort that is newer than our SDK. */
export function resourceTypeOf(arn: string): ResourceType | undefined {
  return TYPE_BY_SERVICE.get(arn.split(':')[2] ?? '');
}
