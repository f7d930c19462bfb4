import { vpc } from '../../core/ec2/vpc/kind.ts';
import type { Kind, Live } from '../../core/kind.ts';
import { isFields } from '../../core/values.ts';
import { observe, type Adapter } from '../adapter.ts';
import type { Gateway } from '../gateway.ts';
import { foreignReason } from './others.ts';

/** `vpcs` and `tags` narrow each other, `ids` adds to them, and `kinds` narrows all. Alone, it takes all of a kind. */
export interface Selection {
  ids?: readonly string[];
  vpcs?: readonly string[];
  /** A resource must bear all. With no value, any will do. */
  tags?: readonly { key: string; value?: string }[];
  kinds?: readonly string[];
  /** Also takes what bears the mark of an owner. */
  includeOwned?: boolean;
}

export interface Found {
  kind: Kind;
  live: Live;
}

/** One item of a listing. Reading the rest can cost several calls, so it waits until the item may be wanted. */
interface Listed {
  kind: Kind;
  id: string;
  /** The VPC that it is, or is in. */
  home: string | undefined;
  raw: unknown;
  read(): Promise<Found | undefined>;
}

export async function select(aws: Gateway, adapters: readonly Adapter[], selection: Selection): Promise<Found[]> {
  const { ids = [], vpcs = [], tags = [] } = selection;
  const listed = await listAll(aws, adapters, selection);
  const takesAll = vpcs.length === 0 && (tags.length > 0 || ids.length === 0);
  const bearsTags = (live: Live): boolean =>
    tags.every(({ key, value }) => Object.hasOwn(live.tags, key) && (value ?? live.tags[key]) === live.tags[key]);
  // EC2 lists tags with the resource; WAF does not.
  const mayBearTags = ({ kind, raw }: Listed): boolean => kind.service !== 'ec2' || bearsTags(kind.observe(raw));
  const scope = takesAll ? await readAll(listed.filter(mayBearTags)) : await aroundVpcs(listed, vpcs);
  const named = await readAll(listed.filter(({ id }) => ids.includes(id)));
  return [...new Set([...scope.filter(({ live }) => bearsTags(live)), ...named])];
}

async function listAll(aws: Gateway, adapters: readonly Adapter[], selection: Selection): Promise<Listed[]> {
  const { ids = [], vpcs = [], kinds = [] } = selection;
  // What is around a VPC is found through other kinds than those that are printed.
  const isNeeded = ({ kind }: Adapter): boolean =>
    (vpcs.length > 0 && kind.service === vpc.service) ||
    (kinds.length > 0 ? kinds.includes(kind.name) : vpcs.length === 0 || ids.length > 0);
  const lists = adapters.filter(isNeeded).map(async (adapter) => {
    const raws = await adapter.list(aws);
    return raws.map((raw) => toListed(aws, adapter, raw));
  });
  return (await Promise.all(lists)).flat();
}

function toListed(aws: Gateway, adapter: Adapter, raw: unknown): Listed {
  const { kind } = adapter;
  const readOnce = async (): Promise<Found | undefined> => {
    const isForeign = foreignReason(raw, aws.scope.account) !== undefined;
    const live = isForeign ? kind.observe(raw) : await observe(adapter, aws, raw, { depth: 'full' });
    return live && live.phase !== 'gone' ? { kind, live } : undefined;
  };
  let reading: Promise<Found | undefined> | undefined;
  const home = (raw as { VpcId?: string }).VpcId ?? (kind.observe(raw).spec as { vpcID?: string }).vpcID;
  return { kind, id: adapter.idOf(raw), home, raw, read: () => (reading ??= readOnce()) };
}

async function readAll(listed: readonly Listed[]): Promise<Found[]> {
  return (await Promise.all(listed.map((item) => item.read()))).filter((found) => found !== undefined);
}

/** What is in the VPCs, and of the things that are in no VPC, those that use any of it or that it uses. */
async function aroundVpcs(listed: readonly Listed[], vpcs: readonly string[]): Promise<Found[]> {
  if (vpcs.length === 0) return [];
  const inside = await readAll(listed.filter(({ home }) => vpcs.includes(home ?? '')));
  const loose = await readAll(listed.filter(({ home, kind }) => !home && kind.service === vpc.service));
  const insideIds = new Set(inside.map(({ live }) => live.id));
  const used = new Set(inside.flatMap(({ live }) => textsIn(live.spec)));
  const isRelated = ({ live }: Found): boolean =>
    used.has(live.id) || textsIn(live.spec).some((text) => insideIds.has(text));
  return [...inside, ...loose.filter(isRelated)];
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) || isFields(value) ? Object.values(value).flatMap(textsIn) : [];
}
