import { computeKinds } from './ec2/compute/kinds.ts';
import { connectivityKinds } from './ec2/connectivity/kinds.ts';
import { managedPrefixList } from './ec2/prefix-list/kind.ts';
import { routingKinds } from './ec2/routing/kinds.ts';
import { securityGroup } from './ec2/security-group/kind.ts';
import { subnet } from './ec2/subnet/kind.ts';
import { vpc } from './ec2/vpc/kind.ts';
import { API_VERSION, groupOf, type Kind } from './kind.ts';
import { wafKinds } from './wafv2/kinds.ts';

export const kinds: readonly Kind[] = [
  vpc,
  subnet,
  securityGroup,
  managedPrefixList,
  ...routingKinds,
  ...connectivityKinds,
  ...computeKinds,
  ...wafKinds,
];

export function findKind(apiVersion: string, name: string): Kind | undefined {
  return kinds.find((kind) => kind.name === name && apiVersion === `${groupOf(kind)}/${API_VERSION}`);
}
