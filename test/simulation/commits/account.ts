import { groupStore } from '../../sandbox/proxy/ec2/group-store.ts';
import { select, tagStore } from '../../sandbox/proxy/ec2/kinds.ts';
import { allLists } from '../../sandbox/proxy/ec2/prefix-list-store.ts';
import type { Context } from '../../sandbox/proxy/model.ts';
import { objectStore } from '../../sandbox/proxy/wafv2/store.ts';
import { sortOf, VPN_GATEWAY, YES, type Layout, type Slots } from './layout.ts';

/** What AWS really holds. */
export interface Account {
  /** With every change that has been accepted. */
  layout: Layout;
  /** What may be in force. A prefix list that is being changed may have its old entries or its new ones. */
  possible: Layout[];
  /** The id or ARN of each object's resources. More than one is a fault. */
  ids: Map<string, string[]>;
}

type NameOf = (id: string) => string;
/** Gives a resource's slots, or undefined for one that is on its way out. */
type Reader = (raw: any, nameOf: NameOf, context: Context) => Slots | undefined;

const setOf = (keys: string[]): Slots => Object.fromEntries(keys.map((key) => [key, YES]));
const nameIn = (tags: { Key: string; Value: string }[] = []) => tags.find(({ Key }) => Key === 'object')?.Value;
const entriesOf = ({ versions }: any) => setOf(versions.at(-1).map(({ Cidr }) => Cidr));

function inState({ State }: any, slots: Slots): Slots | undefined {
  if (/^(delet|failed)/.test(State)) return undefined;
  return State === 'available' ? slots : { ...slots, pending: YES };
}

const READERS: Record<string, Reader> = {
  vpc: ({ DhcpOptionsId: id }, nameOf) => (id === 'default' ? {} : { dhcp: nameOf(id) }),
  gateway: ({ Attachments }) => (Attachments.length > 0 ? {} : { pending: YES }),
  nat: (raw) => inState(raw, {}),
  s3: (raw, nameOf) => inState(raw, setOf(raw.RouteTableIds.map(nameOf))),
  service: (raw, nameOf) => inState(raw, setOf(raw.Groups.map(({ GroupId }) => nameOf(GroupId)))),
  list: ({ PrefixListId, State }, _nameOf, context) =>
    State.startsWith('delete') ? undefined : entriesOf(allLists(context).get(PrefixListId)),
  table: ({ Routes }, nameOf) =>
    Object.fromEntries(
      Routes.filter(({ GatewayId = '' }) => !/^(local|vpce-)/.test(GatewayId)).map((route) => [
        route.DestinationCidrBlock ?? nameOf(route.DestinationPrefixListId),
        route.State === 'blackhole' ? 'nowhere' : nameOf(route.GatewayId ?? route.NatGatewayId),
      ]),
    ),
  acl: ({ Entries }) =>
    Object.fromEntries(
      Entries.filter(({ RuleNumber }) => RuleNumber < 32767).map((entry) => [
        entry.RuleNumber,
        `${entry.RuleAction} ${entry.PortRange?.From ?? 'all'} ${entry.CidrBlock}`,
      ]),
    ),
  group: ({ GroupId }, nameOf, context) =>
    setOf(
      context
        .state(groupStore)
        .byId.get(GroupId)
        .rules.map(({ IsEgress, FromPort, CidrIpv4, PrefixListId, ReferencedGroupInfo }) => {
          const peer = CidrIpv4 ?? nameOf(PrefixListId ?? ReferencedGroupInfo.GroupId);
          return `${IsEgress ? 'out' : 'in'} ${FromPort === -1 ? 'all' : FromPort} ${peer}`;
        }),
    ),
};

/** By id, what the controller has made in EC2. */
async function ec2Resources(context: Context, names: Map<string, string>): Promise<Map<string, any>> {
  const found = new Map<string, any>();
  for (const kind of context.kinds) {
    const ids = [...names.keys()].filter((id) => id.slice(0, id.lastIndexOf('-')) === kind.idPrefix);
    if (ids.length > 0) for (const [id, raw] of await select(context, kind, { ids })) found.set(id, raw);
  }
  return found;
}

async function readEc2(context: Context, { layout, ids }: Omit<Account, 'possible'>): Promise<Layout> {
  const names = new Map([...context.state(tagStore)].map(([id, tags]) => [id, nameIn(tags)!]));
  const nameOf = (id: string) => (id === VPN_GATEWAY ? 'vpn' : (names.get(id) ?? id));
  const resources = await ec2Resources(context, names);
  const outgoing: Layout = {};
  for (const [id, raw] of resources) {
    const name = nameOf(id);
    const slots = (READERS[sortOf(name)] ?? (() => ({})))(raw, nameOf, context);
    if (!slots) continue;
    layout[name] = slots;
    ids.set(name, [...(ids.get(name) ?? []), id]);
    if (raw.State === 'modify-in-progress') outgoing[name] = entriesOf(raw);
  }
  for (const [id, { Associations = [] }] of resources) {
    for (const { SubnetId } of Associations) layout[nameOf(SubnetId)]![sortOf(nameOf(id))] = nameOf(id);
  }
  return outgoing;
}

function readWaf(context: Context, { layout, ids }: Omit<Account, 'possible'>): void {
  const store = context.state(objectStore);
  const nameOf = (arn: string) => store.get(arn)!.body.Name;
  const actionIn = (action: object) => Object.keys(action)[0]!.toLowerCase();
  function textOf({
    Action,
    Statement: { RuleGroupReferenceStatement: group, IPSetReferenceStatement: set, GeoMatchStatement: geo },
  }: any) {
    return group ? `use ${nameOf(group.ARN)}` : `${actionIn(Action)} ${set ? nameOf(set.ARN) : geo.CountryCodes[0]}`;
  }
  for (const [arn, { body, resources }] of store) {
    const { Name, Addresses, Rules, DefaultAction } = body;
    const rules = [...(Rules ?? []).map(textOf), ...(DefaultAction ? [`${actionIn(DefaultAction)} all`] : [])];
    layout[Name] = Addresses ? setOf(Addresses) : { rules: rules.join() };
    ids.set(Name, [arn]);
    for (const resource of resources) layout[resource.split('/').at(-2)!] = { webacl: Name };
  }
}

/** Reads behind the API, so that nothing is stale. Load balancers exist whether or not a web ACL protects them. */
export async function readAccount(context: Context, balancers: string[]): Promise<Account> {
  const account = { layout: Object.fromEntries(balancers.map((name) => [name, {}])), ids: new Map() };
  const outgoing = await readEc2(context, account);
  readWaf(context, account);
  const possible = Object.entries(outgoing).reduce<Layout[]>(
    (layouts, [name, slots]) => layouts.flatMap((layout) => [layout, { ...layout, [name]: slots }]),
    [account.layout],
  );
  return { ...account, possible };
}
