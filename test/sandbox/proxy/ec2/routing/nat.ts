import { fail } from '../../errors.ts';
import type { Context, Module } from '../../model.ts';
import { beginTransition, existing, newId, pick, type Kind } from '../kinds.ts';
import { subnetKind } from '../subnets.ts';
import { vpcOf } from '../vpcs.ts';
import { addressKind, gatewaysOf } from './gateways.ts';

const natStore = () => new Map<string, any>();

/** How long a public gateway stays pending in a VPC without an internet gateway, before it fails. */
const PATIENCE_MS = 1500;

const isLiving = ({ State }) => State === 'pending' || State === 'available';
const failure = (FailureCode: string, FailureMessage: string) => ({ State: 'failed', FailureCode, FailureMessage });

function change(context: Context, id: string, members: object) {
  context.state(natStore).set(id, { ...context.state(natStore).get(id), ...members });
}

/** Ends a gateway, and frees its interface and addresses. */
async function end(context: Context, { NatGatewayId, NatGatewayAddresses }: any, members: object) {
  change(context, NatGatewayId, members);
  for (const { AssociationId, NetworkInterfaceId } of NatGatewayAddresses) {
    if (AssociationId) await context.moto('DisassociateAddress', { AssociationId });
    if (NetworkInterfaceId) await context.moto('DeleteNetworkInterface', { NetworkInterfaceId });
  }
}

async function load(context: Context, ids?: string[]) {
  const store = context.state(natStore);
  for (const gateway of pick(store, ids).filter(({ State }) => State === 'pending')) {
    const isReady = gateway.ConnectivityType === 'private' || (await gatewaysOf(context, gateway.VpcId)).length > 0;
    if (store.get(gateway.NatGatewayId) !== gateway) continue;
    if (isReady) change(context, gateway.NatGatewayId, { State: 'available' });
    else if (context.now() - gateway.CreateTime.getTime() >= PATIENCE_MS) {
      await end(
        context,
        gateway,
        failure('Gateway.NotAttached', `Network ${gateway.VpcId} has no Internet gateway attached`),
      );
    }
  }
  return pick(store, ids);
}

const natKind: Kind = {
  resourceType: 'natgateway',
  idPrefix: 'nat',
  id: 'NatGatewayId',
  notFound: 'NatGatewayNotFound',
  describe: { operation: 'DescribeNatGateways', ids: 'NatGatewayIds', list: 'NatGateways' },
  create: { operation: 'CreateNatGateway', result: 'NatGateway' },
  idFilter: 'nat-gateway-id',
  filters: { state: (each) => each.State, 'subnet-id': (each) => each.SubnetId, 'vpc-id': (each) => each.VpcId },
  load,
  pending: { State: 'pending', FailureCode: undefined, FailureMessage: undefined },
};

async function zonal(context: Context, { SubnetId, AllocationId, ConnectivityType, VpcId }: any) {
  if (!SubnetId) fail('MissingParameter', 'SubnetId is required for a zonal NAT gateway');
  if (VpcId) fail('InvalidParameterCombination', 'VpcId is for regional NAT gateways');
  if (!AllocationId === (ConnectivityType !== 'private')) {
    fail('InvalidParameterCombination', 'A public NAT gateway, and no other, takes an AllocationId');
  }
  const place = { SubnetId, VpcId: (await existing(context, subnetKind, SubnetId)).VpcId };
  const address = AllocationId && (await existing(context, addressKind, AllocationId));
  if (address?.AssociationId) {
    const message = `Elastic IP address ${AllocationId} is already associated`;
    return { ...place, NatGatewayAddresses: [], ...failure('Resource.AlreadyAssociated', message) };
  }
  const { NetworkInterface } = await context.moto('CreateNetworkInterface', { SubnetId });
  const { NetworkInterfaceId, PrivateIpAddress: PrivateIp } = NetworkInterface;
  const { AssociationId } = address
    ? await context.moto('AssociateAddress', { AllocationId, NetworkInterfaceId })
    : ({} as any);
  const primary = { AllocationId, AssociationId, NetworkInterfaceId, PrivateIp, PublicIp: address?.PublicIp };
  return { ...place, NatGatewayAddresses: [{ ...primary, IsPrimary: true }] };
}

async function regional(context: Context, { VpcId, SubnetId, AllocationId, AvailabilityZoneAddresses }: any) {
  if (SubnetId || AllocationId)
    fail('InvalidParameterCombination', 'A regional NAT gateway has no subnet or AllocationId');
  await vpcOf(context, VpcId ?? fail('MissingParameter', 'VpcId is required for a regional NAT gateway'));
  const { AvailabilityZones } = await context.moto('DescribeAvailabilityZones');
  const NatGatewayAddresses = (AvailabilityZoneAddresses ?? []).flatMap((given) => {
    const zone = AvailabilityZones.find(
      (each) => each.ZoneName === given.AvailabilityZone || each.ZoneId === given.AvailabilityZoneId,
    );
    if (!zone) fail('InvalidParameterValue', 'The availability zone is invalid');
    return given.AllocationIds.map((id) => ({
      AllocationId: id,
      AvailabilityZone: zone.ZoneName,
      AvailabilityZoneId: zone.ZoneId,
    }));
  });
  return { VpcId, NatGatewayAddresses, AutoProvisionZones: AvailabilityZoneAddresses ? 'disabled' : 'enabled' };
}

/** Plays AWS, which stops listing a failed or deleted gateway after about an hour. */
export const forgetNatGateway = (context: Context, id: string) => context.state(natStore).delete(id);

export const natGateways: Module = {
  service: 'ec2',
  kinds: [natKind],
  holders: (id, context) =>
    pick(context.state(natStore))
      .filter((gateway) => gateway.VpcId === id && isLiving(gateway))
      .map(({ NatGatewayId }) => NatGatewayId),
  operations: {
    async CreateNatGateway(input, context) {
      const { ConnectivityType = 'public', AvailabilityMode = 'zonal', ClientToken } = input;
      const NatGateway = {
        NatGatewayId: newId(context, natKind),
        State: 'pending',
        CreateTime: new Date(context.now()),
        ConnectivityType,
        AvailabilityMode,
        ...(await (AvailabilityMode === 'zonal' ? zonal : regional)(context, input)),
      };
      context.state(natStore).set(NatGateway.NatGatewayId, NatGateway);
      return { NatGateway, ClientToken };
    },

    async DeleteNatGateway({ NatGatewayId }, context) {
      await existing(context, natKind, NatGatewayId);
      const gateway = context.state(natStore).get(NatGatewayId);
      if (isLiving(gateway)) {
        beginTransition(context, natKind, NatGatewayId, { State: 'deleting' });
        await end(context, gateway, { State: 'deleted', DeleteTime: new Date(context.now()) });
      } else change(context, NatGatewayId, { State: 'deleted' });
      return { NatGatewayId };
    },

    async DetachInternetGateway(input, context, next) {
      const { NatGateways } = await context.call('DescribeNatGateways');
      const isMapped = (each) => each.VpcId === input.VpcId && each.ConnectivityType === 'public';
      if (NatGateways.some((each) => isMapped(each) && !/^(failed|deleted)$/.test(each.State))) {
        fail('DependencyViolation', `Network ${input.VpcId} has some mapped public address(es).`);
      }
      return next(input);
    },
  },
};
