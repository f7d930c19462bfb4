import { ANNOTATION } from '../../core/directives.ts';
import type { Aws } from '../contract/fixture.ts';
import { subnet } from './manifests.ts';
import { subnetBlock } from './proxy/cidr.ts';

/** AWS chooses a VPC's IPv6 block, so a fixture cannot declare a subnet's. `associateIpv6Blocks` gives it one. */
export const dualStackSubnet = (name: string, spec: object) =>
  subnet(name, spec, { [ANNOTATION.ignoreFieldDrift]: 'spec.ipv6CIDRBlock' });

export async function associateIpv6Blocks(aws: Aws, subnets: string[]): Promise<void> {
  const { Vpcs } = await aws.ec2.describeVpcs({ VpcIds: [aws.id('main')] });
  const block = Vpcs[0].Ipv6CidrBlockAssociationSet[0].Ipv6CidrBlock;
  for (const [index, name] of subnets.entries()) {
    await aws.ec2.associateSubnetCidrBlock({ SubnetId: aws.id(name), Ipv6CidrBlock: subnetBlock(block, index + 1) });
  }
}
