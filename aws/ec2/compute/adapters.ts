import type { CapacityReservation } from '@aws-sdk/client-ec2';
import { capacityReservation, type ReservationSpec } from '../../../core/ec2/compute/capacity-reservation.ts';
import { instance } from '../../../core/ec2/compute/instance/kind.ts';
import {
  INSTANCE_ATTRIBUTES,
  type InstanceAttribute,
  type RawInstance,
} from '../../../core/ec2/compute/instance/observe.ts';
import type { InstanceSpec } from '../../../core/ec2/compute/instance/schema.ts';
import { instanceKey, tagsOfInstance } from '../../../core/ec2/compute/instance/tags.ts';
import { launchTemplate, type RawTemplate, type TemplateSpec } from '../../../core/ec2/compute/launch-template.ts';
import { OWNER_TAG } from '../../../core/identity.ts';
import type { Adapter } from '../../adapter.ts';
import { tolerate } from '../../errors.ts';
import type { Gateway } from '../../gateway.ts';
import { described, listing, lookup, readEc2 } from '../describe.ts';

const templates = listing('DescribeLaunchTemplates', (page) => page.LaunchTemplates, 200);
const versions = listing('DescribeLaunchTemplateVersions', (page) => page.LaunchTemplateVersions, 200);
const reservations = listing('DescribeCapacityReservations', (page) => page.CapacityReservations, 1000);
const spotRequests = listing('DescribeSpotInstanceRequests', (page) => page.SpotInstanceRequests, 1000);
const instances = listing(
  'DescribeInstances',
  (page) => page.Reservations?.flatMap((launch) => launch.Instances ?? []),
  1000,
);

const templatesNamed = lookup(templates, 'launch-template-name', (raw) => raw.LaunchTemplateName);
// Without a template's id the call gives the latest version of each, so a sweep's cost grows with pages.
const latestVersionOf = lookup(
  { ...versions, all: (aws) => versions.all(aws, { Versions: ['$Latest'] }) },
  undefined,
  (version) => version.LaunchTemplateId,
);

const templateAdapter: Adapter<TemplateSpec, RawTemplate> = {
  kind: launchTemplate,
  ...described({ source: templates, idFilter: undefined, idOf: (raw) => raw.LaunchTemplateId }),
  rivals: (aws, spec) => templatesNamed(aws, spec.name),
  complete: async (aws, raw) => ({ ...raw, latest: (await latestVersionOf(aws, raw.LaunchTemplateId ?? ''))[0] }),
};

async function readAttribute(aws: Gateway, InstanceId: string, field: InstanceAttribute): Promise<[string, unknown]> {
  const [Attribute, member] = INSTANCE_ATTRIBUTES[field];
  const output = await readEc2(aws, 'DescribeInstanceAttribute', { InstanceId, Attribute });
  return [field, output[member]?.Value];
}

const instanceReads = described({ source: instances, idFilter: 'instance-id', idOf: (raw) => raw.InstanceId });
const instancesOwnedBy = lookup(instances, `tag:${instanceKey(OWNER_TAG)}`, (raw) => tagsOfInstance(raw)[OWNER_TAG]);
const spotRequestsById = lookup(spotRequests, 'spot-instance-request-id', (raw) => raw.SpotInstanceRequestId);

export function readUserData(aws: Gateway, instanceId: string): Promise<unknown> {
  return readAttribute(aws, instanceId, 'userData').then(([, value]) => value);
}

const instanceAdapter: Adapter<InstanceSpec, RawInstance> = {
  kind: instance,
  ...instanceReads,

  // An older instance has the owner tag under its usual key.
  async search(aws, owner, spec) {
    const found = await Promise.all([instancesOwnedBy(aws, owner), instanceReads.search(aws, owner, spec)]);
    return [...new Map(found.flat().map((raw) => [raw.InstanceId, raw])).values()];
  },

  async complete(aws, raw, { spec, ledger }) {
    if (raw.State?.Name === 'terminated') return raw;
    const isDeletion = !spec && ledger;
    if (isDeletion) {
      const requestId = raw.SpotInstanceRequestId;
      return requestId ? { ...raw, spotRequest: (await spotRequestsById(aws, requestId))[0] } : raw;
    }
    // An import reads user data only when asked to.
    const needed = (Object.keys(INSTANCE_ATTRIBUTES) as InstanceAttribute[]).filter((field) =>
      spec ? spec[field] !== undefined : field !== 'userData',
    );
    const reads = needed.map((field) => readAttribute(aws, raw.InstanceId ?? '', field));
    const attributes = await Promise.all(reads).catch(tolerate('not-found'));
    return attributes && { ...raw, attributes: Object.fromEntries(attributes) };
  },
};

const reservationAdapter: Adapter<ReservationSpec, CapacityReservation> = {
  kind: capacityReservation,
  ...described({
    source: reservations,
    idFilter: undefined,
    idOf: (raw) => raw.CapacityReservationId,
    filtersOnTags: false,
  }),
};

export const computeAdapters: Adapter[] = [templateAdapter, instanceAdapter, reservationAdapter];
