import { isRead } from '../../aws/rate-limits.ts';
import { COMMANDS } from '../../aws/sdk-transport.ts';
import { DEPENDENTS, type Dependent, type PolicyName } from './iam-dependents.ts';

/** User data often holds secrets, and whoever can open a pull request may be able to use the preview's role. */
const USER_DATA_READS = ['ec2:DescribeInstanceAttribute', 'ec2:DescribeLaunchTemplateVersions'];

/** As IAM actions. GetCallerIdentity needs no permission. */
function callsTo(...services: ('ec2' | 'wafv2' | 'service-quotas')[]): string[] {
  return services.flatMap((service) =>
    Object.keys(COMMANDS[service])
      .map((command) => `${service.replace('-', '')}:${command.replace(/Command$/, '')}`)
      .sort(),
  );
}

function reads(action: string): boolean {
  return isRead(action.slice(action.indexOf(':') + 1));
}

function statementOf({ reason, actions, resource = '*', condition }: Omit<Dependent, 'neededBy' | 'policy'>): object {
  const Sid = reason.replace(/(?:^| )(\w)/g, (_, initial: string) => initial.toUpperCase());
  return {
    Sid,
    Effect: 'Allow',
    Action: actions,
    Resource: resource,
    Condition: condition && { StringEquals: condition },
  };
}

function policyText(calls: string[], dependents: Dependent[]): string {
  const own = [
    { reason: 'Read', actions: calls.filter(reads) },
    { reason: 'Write', actions: calls.filter((call) => !reads(call)) },
  ];
  const Statement = [...own.filter(({ actions }) => actions.length > 0), ...dependents].map(statementOf);
  return `${JSON.stringify({ Version: '2012-10-17', Statement }, null, 2)}\n`;
}

export function iamFiles(): Record<string, string> {
  const calls: Record<PolicyName, string[]> = {
    ec2: callsTo('ec2', 'service-quotas'),
    wafv2: callsTo('wafv2'),
    'log-delivery': [],
    'pass-role': [],
    'tenant-roles': [],
  };
  const forController = Object.entries(calls).map(([name, own]) => [
    `argocd/iam/controller-${name}.json`,
    policyText(
      own,
      DEPENDENTS.filter(({ policy }) => policy === name),
    ),
  ]);
  const forReads = DEPENDENTS.filter(({ neededBy }) => neededBy.length > 0 && neededBy.every(reads));
  const otherReads = Object.values(calls)
    .flat()
    .filter((call) => reads(call) && !USER_DATA_READS.includes(call));
  return {
    ...Object.fromEntries(forController),
    'argocd/iam/preview.json': policyText(otherReads, forReads),
    'argocd/iam/preview-user-data.json': policyText(USER_DATA_READS, []),
  };
}
