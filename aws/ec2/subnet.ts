import { subnet } from '../../core/ec2/subnet/kind.ts';
import type { RawSubnet } from '../../core/ec2/subnet/observe.ts';
import type { SubnetSpec } from '../../core/ec2/subnet/schema.ts';
import type { Adapter } from '../adapter.ts';
import { described, lookup } from './describe.ts';
import { routeTables, subnets } from './listings.ts';
import { occupantsOf } from './occupants.ts';
import { associationIn } from './routing/dependents.ts';

const subnetsIn = lookup(subnets, 'vpc-id', (raw) => raw.VpcId);
const tablesOf = lookup(routeTables, 'association.subnet-id', (table) =>
  table.Associations?.map((association) => association.SubnetId),
);

export const subnetAdapter: Adapter<SubnetSpec, RawSubnet> = {
  kind: subnet,
  ...described({ source: subnets, idFilter: 'subnet-id', idOf: (raw) => raw.SubnetId }),
  rivals: (aws, spec) => subnetsIn(aws, spec.vpcID ?? ''),

  async complete(aws, raw) {
    const id = raw.SubnetId ?? '';
    return { ...raw, routeTableAssociation: associationIn(await tablesOf(aws, id), id) };
  },

  dependents: (aws, { id }) => occupantsOf(aws, 'subnet', id),
};
