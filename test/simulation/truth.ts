import { tagStore } from '../sandbox/proxy/ec2/kinds.ts';
import { allLists } from '../sandbox/proxy/ec2/prefix-list-store.ts';
import type { Context } from '../sandbox/proxy/model.ts';
import type { Design } from './designs.ts';
import type { Aws } from './rig.ts';

/** A resource as AWS really holds it. In its rules, a peer is a CIDR or an id. */
export interface Held extends Partial<Design> {
  id: string;
  tags: Record<string, string>;
  /** Another controller's rules. */
  marked?: string[];
}

export const MARKER = 'elbv2.k8s.aws/targetGroupBinding=shared';

function held(id: string, tagList: { Key: string; Value: string }[] = [], rest: Partial<Held>): Held {
  const tags = Object.fromEntries(tagList.map(({ Key, Value }) => [Key, Value]));
  return { id, tags, name: tags.object, team: tags.team, ...rest };
}

function rulesOf(direction: string, permissions: any[] = [], marked: boolean): string[] {
  return permissions.flatMap(({ IpProtocol, FromPort = -1, ToPort = -1, ...peers }) =>
    [...(peers.IpRanges ?? []), ...(peers.UserIdGroupPairs ?? []), ...(peers.PrefixListIds ?? [])]
      .filter((peer) => (peer.Description === MARKER) === marked)
      .map(
        (peer) =>
          `${direction} ${IpProtocol} ${FromPort} ${ToPort} ${peer.CidrIp ?? peer.GroupId ?? peer.PrefixListId}`,
      ),
  );
}

type Ask = (operation: string, input?: object) => Promise<any>;

const READERS: Record<string, (ec2: Ask, waf: Ask, context: Context) => Promise<Held[]>> = {
  async vpc(ec2) {
    const read = async ({ VpcId, Tags }) => {
      const { EnableDnsHostnames } = await ec2('DescribeVpcAttribute', { VpcId, Attribute: 'enableDnsHostnames' });
      return held(VpcId, Tags, { flag: EnableDnsHostnames.Value });
    };
    return Promise.all(((await ec2('DescribeVpcs')).Vpcs ?? []).map(read));
  },
  subnet: async (ec2) =>
    ((await ec2('DescribeSubnets')).Subnets ?? []).map((raw) =>
      held(raw.SubnetId, raw.Tags, { flag: raw.MapPublicIpOnLaunch }),
    ),
  group: async (ec2) =>
    ((await ec2('DescribeSecurityGroups')).SecurityGroups ?? []).map((raw) =>
      held(raw.GroupId, raw.Tags, {
        rules: [...rulesOf('in', raw.IpPermissions, false), ...rulesOf('out', raw.IpPermissionsEgress, false)],
        marked: rulesOf('in', raw.IpPermissions, true),
      }),
    ),
  // From the store, since Describe shows the old version for as long as a change is in progress.
  list: async (_ec2, _waf, context) =>
    [...allLists(context).values()]
      .filter(({ OwnerId, State }) => OwnerId !== 'AWS' && !State.startsWith('delete'))
      .map(({ PrefixListId: id, MaxEntries, versions }) =>
        held(id, context.state(tagStore).get(id), { size: MaxEntries, cidrs: versions.at(-1).map(({ Cidr }) => Cidr) }),
      ),
  async ipset(_ec2, waf) {
    const read = async ({ Id, Name, ARN }) => {
      const { IPSet } = await waf('GetIPSet', { Id, Name, Scope: 'REGIONAL' });
      const { TagInfoForResource } = await waf('ListTagsForResource', { ResourceARN: ARN });
      return held(Id, TagInfoForResource?.TagList, { cidrs: IPSet.Addresses });
    };
    return Promise.all(((await waf('ListIPSets', { Scope: 'REGIONAL' })).IPSets ?? []).map(read));
  },
};

const TOUCHED: [RegExp, string[]][] = [
  [/SecurityGroup/, ['group']],
  [/PrefixList/, ['list']],
  [/Subnet/, ['subnet']],
  [/IPSet|agResource/, ['ipset']],
];

/** AWS's real state, read through the test's own door. */
export class Truth {
  readonly #aws: Aws;
  readonly #bySort = new Map<string, Held[]>();

  constructor(aws: Aws) {
    this.#aws = aws;
  }

  all = () => [...this.#bySort.values()].flat();
  of = (name: string) => this.all().filter((resource) => resource.name === name);

  /** Reads again what the operation can have changed. */
  async refresh(operation = ''): Promise<void> {
    const ask = (service: string) => (name: string, input?: object) => this.#aws.sendDirect(service, name, input);
    for (const sort of TOUCHED.find(([pattern]) => pattern.test(operation))?.[1] ?? Object.keys(READERS)) {
      this.#bySort.set(sort, await READERS[sort]!(ask('ec2'), ask('wafv2'), this.#aws.context()));
    }
  }
}
