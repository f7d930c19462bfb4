export { DescribeNatGatewaysCommand } from '@aws-sdk/client-ec2';
