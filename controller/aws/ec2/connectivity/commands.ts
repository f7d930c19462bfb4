export { DescribeVpcEndpointsCommand } from '@aws-sdk/client-ec2';
