export type PolicyName = 'ec2' | 'wafv2' | 'log-delivery' | 'pass-role' | 'tenant-roles';

/** Actions that the program never calls, but that AWS checks on behalf of a call that it does make. */
export interface Dependent {
  /** Why they are needed. It becomes the statement's Sid. */
  reason: string;
  /** The calls that need them. None when the SDK makes the call itself. */
  neededBy: string[];
  policy: PolicyName;
  actions: string[];
  resource?: string;
  condition?: Record<string, string[]>;
}

export const DEPENDENTS: Dependent[] = [
  {
    reason: 'An endpoint with private DNS joins the VPC to a hosted zone',
    neededBy: ['ec2:CreateVpcEndpoint', 'ec2:ModifyVpcEndpoint', 'ec2:DeleteVpcEndpoints'],
    policy: 'ec2',
    actions: ['route53:AssociateVPCWithHostedZone', 'route53:DisassociateVPCFromHostedZone'],
  },
  {
    reason: 'An endpoint or its service may span regions',
    neededBy: ['ec2:CreateVpcEndpoint', 'ec2:CreateVpcEndpointServiceConfiguration'],
    policy: 'ec2',
    actions: ['vpce:AllowMultiRegion'],
  },
  {
    reason: 'A ServiceNetwork endpoint joins a VPC Lattice network',
    neededBy: ['ec2:CreateVpcEndpoint'],
    policy: 'ec2',
    actions: ['vpc-lattice:CreateServiceNetworkVpcEndpointAssociation'],
  },
  {
    reason: 'The first regional NAT gateway or attachment or Spot instance makes a service linked role',
    neededBy: ['ec2:CreateNatGateway', 'ec2:CreateTransitGatewayVpcAttachment', 'ec2:RunInstances'],
    policy: 'ec2',
    actions: ['iam:CreateServiceLinkedRole'],
    condition: {
      'iam:AWSServiceName': ['ec2-nat-gateway.amazonaws.com', 'spot.amazonaws.com', 'transitgateway.amazonaws.com'],
    },
  },
  {
    reason: 'The protected service authorizes an association',
    neededBy: ['wafv2:AssociateWebACL', 'wafv2:DisassociateWebACL'],
    policy: 'wafv2',
    actions: [
      'amplify:AssociateWebACL',
      'amplify:DisassociateWebACL',
      'apigateway:SetWebACL',
      'apprunner:AssociateWebAcl',
      'apprunner:DisassociateWebAcl',
      'appsync:AssociateWebACL',
      'appsync:DisassociateWebACL',
      'appsync:SetWebACL',
      'bedrock-agentcore:GatewayAssociateWebACL',
      'bedrock-agentcore:GatewayDisassociateWebACL',
      'cognito-idp:AssociateWebACL',
      'cognito-idp:DisassociateWebACL',
      'ec2:AssociateVerifiedAccessInstanceWebAcl',
      'ec2:DisassociateVerifiedAccessInstanceWebAcl',
      'elasticloadbalancing:CreateWebACLAssociation',
      'elasticloadbalancing:DeleteWebACLAssociation',
      'elasticloadbalancing:SetWebAcl',
    ],
  },
  {
    reason: 'Amplify grants itself access to the web ACL',
    neededBy: ['wafv2:AssociateWebACL'],
    policy: 'wafv2',
    actions: ['wafv2:GetPermissionPolicy', 'wafv2:PutPermissionPolicy'],
    resource: 'arn:*:wafv2:*:*:global/webacl/*',
  },
  {
    reason: 'The protected service authorizes reading an association',
    neededBy: ['wafv2:GetWebACLForResource', 'wafv2:ListResourcesForWebACL'],
    policy: 'wafv2',
    actions: [
      'amplify:GetWebACLForResource',
      'amplify:ListResourcesForWebACL',
      'apprunner:DescribeWebAclForService',
      'apprunner:ListAssociatedServicesForWebAcl',
      'appsync:GetWebACLForResource',
      'appsync:ListResourcesForWebACL',
      'bedrock-agentcore:GatewayGetWebACLForResource',
      'bedrock-agentcore:GatewayListResourcesForWebACL',
      'cognito-idp:GetWebACLForResource',
      'cognito-idp:ListResourcesForWebACL',
      'ec2:DescribeVerifiedAccessInstanceWebAclAssociations',
      'ec2:GetVerifiedAccessInstanceWebAcl',
      'elasticloadbalancing:DescribeWebACLAssociation',
      'elasticloadbalancing:GetLoadBalancerWebACL',
    ],
  },
  {
    reason: 'Flow logs and WAF logs are sent as log deliveries',
    neededBy: [
      'ec2:CreateFlowLogs',
      'ec2:DeleteFlowLogs',
      'wafv2:PutLoggingConfiguration',
      'wafv2:DeleteLoggingConfiguration',
    ],
    policy: 'log-delivery',
    actions: ['logs:CreateLogDelivery', 'logs:DeleteLogDelivery'],
  },
  {
    reason: 'WAF grants itself access to a log group',
    neededBy: ['wafv2:PutLoggingConfiguration'],
    policy: 'log-delivery',
    actions: ['logs:DescribeLogGroups', 'logs:DescribeResourcePolicies', 'logs:PutResourcePolicy'],
  },
  {
    reason: 'WAF grants itself access to a log bucket',
    neededBy: ['wafv2:PutLoggingConfiguration'],
    policy: 'log-delivery',
    actions: ['s3:GetBucketPolicy', 's3:PutBucketPolicy'],
    resource: 'arn:*:s3:::aws-waf-logs-*',
  },
  {
    reason: 'WAF checks a Firehose destination',
    neededBy: ['wafv2:PutLoggingConfiguration'],
    policy: 'log-delivery',
    actions: ['firehose:ListDeliveryStreams'],
  },
  {
    reason: 'A flow log marks its Firehose stream for log delivery',
    neededBy: ['ec2:CreateFlowLogs'],
    policy: 'log-delivery',
    actions: ['firehose:TagDeliveryStream'],
  },
  {
    reason: 'The first Firehose destination makes a service linked role',
    neededBy: ['wafv2:PutLoggingConfiguration', 'ec2:CreateFlowLogs'],
    policy: 'log-delivery',
    actions: ['iam:CreateServiceLinkedRole'],
    condition: { 'iam:AWSServiceName': ['delivery.logs.amazonaws.com', 'wafv2.amazonaws.com'] },
  },
  {
    reason: 'An instance profile or a flow log is given a role',
    neededBy: ['ec2:RunInstances', 'ec2:CreateFlowLogs'],
    policy: 'pass-role',
    actions: ['iam:PassRole'],
    // Whoever may pass a role to an instance can act as that role, so this is never `*`.
    resource: 'arn:*:iam::*:role/ackord-passable/*',
    condition: { 'iam:PassedToService': ['ec2.amazonaws.com', 'vpc-flow-logs.amazonaws.com'] },
  },
  {
    reason: 'A tenant role is assumed with the session tags that Pod Identity passes on',
    neededBy: [],
    policy: 'tenant-roles',
    actions: ['sts:AssumeRole', 'sts:TagSession'],
    resource: 'arn:*:iam::*:role/ackord-tenants/*',
  },
];
