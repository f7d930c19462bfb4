export { ListWebACLsCommand } from '@aws-sdk/client-wafv2';
