import { titleOf, type Resource } from '../analysis/inventory.ts';
import { transitAttachment, type TransitAttachmentSpec } from '../ec2/routing/transit-attachment.ts';
import { transitGateway } from '../ec2/routing/transit-gateway.ts';
import { remembered } from '../remembered.ts';
import { overlap } from '../traffic/ranges.ts';
import { valueAt } from '../values.ts';
import type { Subnet, Vpc } from './network.ts';
import type { Answer } from './path.ts';
import { INDIRECT, TRANSLATED, type Party, type Placed, type Trace, type Way } from './trace.ts';

type Attachment = Resource<TransitAttachmentSpec>;

/** Through the gateway's default table, which is taken to hold the propagated routes and no others to these VPCs. */
export function crossTransitGateway(trace: Trace, id: string, from: Placed, to: Party): Way {
  const { network } = trace;
  const near = attachmentOf(trace, id, from.subnet.vpc);
  const entrance = near && subnetInZone(trace, near, from.subnet, 'no');
  if (entrance) trace.acl(entrance, 'ingress', from.address, true);
  if (!to.subnet) {
    trace.decide(
      'gateway',
      'unknown',
      () => `the static routes and other attachments of ${network.label(id)} are not in Git`,
    );
    return INDIRECT;
  }
  const far = attachmentOf(trace, id, to.subnet.vpc);
  const references = { ingress: supportsReferences(trace, id, [near, far]), egress: 'no' } as const;
  if (!far) return { references };
  lookUpPropagated(trace, id, far);
  // AWS's guide leaves open whether a receiver needs an attachment in its zone, as a sender does.
  const exit = subnetInZone(trace, far, to.subnet, 'unknown');
  if (exit === to.subnet) return { references, inside: true };
  if (!exit) return { references };
  trace.acl(exit, 'egress', to.address, true);
  const table = network.tableOf(exit);
  if (!table || trace.lookUp(table, to.address)?.route?.type === 'local') return { references };
  trace.decide(
    'route',
    'unknown',
    () => `${titleOf(table.resource)} sends what arrives to an appliance`,
    table.resource,
  );
  return TRANSLATED;
}

function attachmentOf(trace: Trace, id: string, vpc: Vpc): Attachment | undefined {
  const found = vpc.attachments.find(({ spec }) => spec?.transitGatewayID === id);
  if (found) return found;
  const { inventory } = trace.network;
  const gateway = inventory.find(transitGateway, id);
  const isSure = gateway?.spec && vpc.spec && !inventory.oneSource;
  const text = (): string =>
    `${inventory.label(vpc.id) || 'the VPC'} has no attachment to ${inventory.label(id)}${isSure ? '' : ' in sight'}`;
  trace.decide('gateway', isSure ? 'no' : 'unknown', text, gateway);
  return undefined;
}

function sameZone({ spec: a }: Subnet, { spec: b }: Subnet): Answer {
  const field = (['availabilityZone', 'availabilityZoneID'] as const).find((name) => a?.[name] && b?.[name]);
  if (!field) return 'unknown';
  return a?.[field] === b?.[field] ? 'yes' : 'no';
}

/** The attachment's subnet in the zone of a host. Without one, it records why, and `otherwise` is the answer. */
function subnetInZone(trace: Trace, attachment: Attachment, own: Subnet, otherwise: Answer): Subnet | undefined {
  const subnets = (attachment.spec?.subnetIDs ?? []).map((id) => trace.network.subnet(id, own.vpc.id));
  const found = subnets.includes(own) ? own : subnets.find((subnet) => sameZone(subnet, own) === 'yes');
  if (found) return found;
  const isSure = subnets.every((subnet) => sameZone(subnet, own) === 'no');
  const zone = own.spec?.availabilityZone ?? `the zone of ${own.title}`;
  const text = (): string => `${titleOf(attachment)} ${isSure ? 'has no' : 'may not have a'} subnet in ${zone}`;
  trace.decide('gateway', isSure ? otherwise : 'unknown', text, attachment);
  return undefined;
}

const rivals = new WeakMap<Vpc, Map<string, Vpc | undefined>>();

function lookUpPropagated(trace: Trace, id: string, attachment: Attachment): void {
  const { network } = trace;
  const gateway = network.inventory.find(transitGateway, id);
  const decide = (answer: Answer, predicate: () => string): void =>
    trace.decide('gateway', answer, () => `${network.label(id)} ${predicate()}`, gateway);
  const { defaultRouteTableAssociation, defaultRouteTablePropagation } = gateway?.spec?.options ?? {};
  if (!gateway?.spec || [defaultRouteTableAssociation, defaultRouteTablePropagation].includes('disable')) {
    return decide('unknown', () => 'routes by tables that are not in Git');
  }
  if (trace.path.family === 'IPv6' && attachment.spec?.options?.ipv6Support !== 'enable') {
    return decide('no', () => `learns no IPv6 routes from ${titleOf(attachment)}, which lacks ipv6Support`);
  }
  const vpc = network.vpc(attachment.spec?.vpcID);
  const rival = remembered(
    remembered(rivals, vpc, () => new Map()),
    id,
    () =>
      network.inventory
        .ofKind(transitAttachment)
        .filter(({ spec }) => spec?.transitGatewayID === id)
        .map(({ spec }) => network.vpc(spec?.vpcID))
        .find((other) => other !== vpc && overlap(other.addresses, vpc.addresses)),
  );
  if (!rival) return decide('yes', () => 'has the route in its default table');
  return decide(
    'unknown',
    () => `routes to whichever of ${network.label(vpc.id)} and ${network.label(rival.id)} was attached first`,
  );
}

/** The gateway's own option is off unless someone turned it on, which a manifest without it does not rule out. */
function supportsReferences({ network }: Trace, id: string, attachments: (Attachment | undefined)[]): Answer {
  const specs = [network.inventory.find(transitGateway, id)?.spec, ...attachments.map((one) => one?.spec)];
  const options = specs.map((spec) => valueAt(spec, 'options.securityGroupReferencingSupport'));
  if (options.includes('disable')) return 'no';
  return options[0] === 'enable' && attachments.every(Boolean) ? 'yes' : 'unknown';
}
