import type { CapacityReservation } from '@aws-sdk/client-ec2';
import { capacityReservation, type ReservationSpec } from '../../../core/ec2/compute/capacity-reservation.ts';
import { instance } from '../../../core/ec2/compute/instance/kind.ts';
import {
  INSTANCE_ATTRIBUTES,
  type InstanceAttribute,
  type RawInstance,
} from '../../../core/ec2/compute/instance/observe.ts';
import type { InstanceSpec } from '../../../core/ec2/compute/instance/schema.ts';
import { launchTemplate, type RawTemplate, type TemplateSpec } from '../../../core/ec2/compute/launch-template.ts';
import type { Adapter } from '../../adapter.ts';
import { tolerate } from '../../errors.ts';
import type { Gateway } from '../../gateway.ts';
import { described, listing, lookup, readEc2 } from '../describe.ts';

const templates = listing('DescribeLaunchTemplates', (page) => page.LaunchTemplates, 200);
const versions = listing('DescribeLaunchTemplateVersions', (page) => page.LaunchTemplateVersions, 200);
const reservations = listing('DescribeCapacityReservations', (page) => page.CapacityReservations, 1000);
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

const instanceAdapter: Adapter<InstanceSpec, RawInstance> = {
  kind: instance,
  ...described({ source: instances, idFilter: 'instance-id', idOf: (raw) => raw.InstanceId }),

  async complete(aws, raw, { spec }) {
    if (raw.State?.Name === 'terminated') return raw;
    // Without a spec this may be an import, which must not print the secrets in user data.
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
