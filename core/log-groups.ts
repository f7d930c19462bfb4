/** CloudWatch Logs prints a group's ARN with `:*` at its end, and the services that log to it do without. */
export function withoutWildcard(arn: string): string {
  return arn.replace(/:\*$/, '');
}
