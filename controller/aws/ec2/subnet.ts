import { subnet } from '../../../core/ec2/subnet/kind.ts';
import type { RawSubnet } from '../../../core/ec2/subnet/observe.ts';
import type { SubnetSpec } from '../../../core/ec2/subnet/schema.ts';
import type { Adapter } from '../adapter.ts';
import { described, lookup } from './describe.ts';
import { interfaceHolder, interfaces, routeTables, subnets } from './listings.ts';

const subnetsIn = lookup(subnets, 'vpc-id', (raw) => raw.VpcId);
const interfacesIn = lookup(interfaces, 'subnet-id', (raw) => raw.SubnetId);
const tablesOf = lookup(routeTables, 'association.subnet-id', (table) =>
  table.Associations?.map((association) => association.SubnetId),
);

export const subnetAdapter: Adapter<SubnetSpec, RawSubnet> = {
  kind: subnet,
  ...described({ source: subnets, idFilter: 'subnet-id', idOf: (raw) => raw.SubnetId }),
  rivals: (aws, spec) => subnetsIn(aws, spec.vpcID ?? ''),

  async complete(aws, raw) {
    const tables = await tablesOf(aws, raw.SubnetId ?? '');
    const routeTableAssociation = tables
      .flatMap((table) => table.Associations ?? [])
      .find(
        ({ SubnetId, AssociationState }) => SubnetId === raw.SubnetId && !AssociationState?.State?.startsWith('dis'),
      );
    return { ...raw, routeTableAssociation };
  },

  holders: async (aws, { id }) => (await interfacesIn(aws, id)).map(interfaceHolder),
};
