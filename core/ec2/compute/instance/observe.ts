import type { Instance, SpotInstanceRequest } from '@aws-sdk/client-ec2';
import type { Live } from '../../../kind.ts';
import { fromAws } from '../../../schema/from-aws.ts';
import { withoutBlanks } from '../../blanks.ts';
import { setOrAbsent } from '../../difference.ts';
import { CREATE_ONLY, instanceSpec, type InstanceSpec } from './schema.ts';

/** What DescribeInstances leaves out, with the name that DescribeInstanceAttribute asks for and answers with. */
export const INSTANCE_ATTRIBUTES = {
  disableAPIStop: ['disableApiStop', 'DisableApiStop'],
  disableAPITermination: ['disableApiTermination', 'DisableApiTermination'],
  instanceInitiatedShutdownBehavior: ['instanceInitiatedShutdownBehavior', 'InstanceInitiatedShutdownBehavior'],
  userData: ['userData', 'UserData'],
} as const;

export type InstanceAttribute = keyof typeof INSTANCE_ATTRIBUTES;

export interface RawInstance extends Instance {
  attributes?: Pick<InstanceSpec, InstanceAttribute>;
  /** Read only for a deletion. */
  spotRequest?: SpotInstanceRequest;
}

export type LiveInstance = Live<InstanceSpec, RawInstance>;

/** Every field of the spec, undefined where AWS says nothing or what it says is not what was asked for at launch. */
export function specOf(raw: RawInstance): InstanceSpec {
  const arn = raw.IamInstanceProfile?.Arn;
  const known = withoutBlanks({
    ...fromAws(instanceSpec, raw),
    ...raw.attributes,
    ...Object.fromEntries([...CREATE_ONLY, 'securityGroups', 'tags'].map((field) => [field, undefined])),
    securityGroupIDs: setOrAbsent(raw.SecurityGroups?.map((group) => group.GroupId)),
    iamInstanceProfile: { arn, name: arn?.split('/').at(-1) },
    monitoring: { enabled: raw.Monitoring?.State === 'enabled' || raw.Monitoring?.State === 'pending' },
  }) as InstanceSpec;
  return Object.fromEntries(Object.keys(instanceSpec.fields).map((field) => [field, known[field]]));
}
