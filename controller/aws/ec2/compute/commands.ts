export { DescribeInstancesCommand } from '@aws-sdk/client-ec2';
