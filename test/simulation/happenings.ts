import type { Fault } from '../sandbox/proxy/faults.ts';
import { CIDRS, GROUPS, kindOf, NAMES, randomDesign } from './designs.ts';
import { MARKER } from './truth.ts';
import type { World } from './world.ts';

const isWrite = ({ write }: { write: boolean }) => write;
const isCreate = ({ operation }: { operation: string }) => /^Create(?!Tags)/.test(operation);

/** A read lags an update by seconds, and a create by minutes. */
const FAULTS: Record<string, Fault> = {
  throttling: { error: 'throttle' },
  'throttled writes': { on: isWrite, error: 'throttle' },
  'server errors': { on: isWrite, error: 'internal' },
  'denied writes': { on: isWrite, error: 'denied' },
  'lost replies': { on: isWrite, loseReply: true },
  'lost replies and slow creates': { on: isCreate, loseReply: true, stale: { ms: 150_000 } },
  'slow creates': { on: isCreate, stale: { ms: 150_000 } },
  'stale reads': { on: isWrite, stale: { ms: 3000 } },
  outage: { drop: true },
};

function edit(world: World): void {
  const name = world.dice.pick([...NAMES, ...GROUPS]);
  const earlier = world.versions.get(name)?.at(-2)?.design;
  if (world.object(name) && !world.isWanted(name)) return;
  // A revert is the edit most likely to meet a read from before the last change.
  world.apply(earlier && world.dice.chance(0.25) ? earlier : randomDesign(world.dice, name, world.designOf(name)));
}

function editTwice(world: World): void {
  const name = world.dice.pick(GROUPS);
  const earlier = world.designOf(name)!;
  if (!world.isWanted(name)) return;
  world.apply(randomDesign(world.dice, name, earlier));
  void world.clock.sleep(world.dice.below(2000)).then(() => world.isWanted(name) && world.apply(earlier));
}

function remove(world: World): void {
  const name = world.dice.pick(NAMES.slice(1));
  world.tell(`delete ${name}`);
  world.kube.delete(kindOf(name).plural, { name });
}

function restart(world: World): void {
  const wait = world.dice.below(1500);
  void world.clock.sleep(wait).then(async () => {
    if (!world.isRunning) return;
    world.tell('the controller dies');
    world.crash();
    await world.clock.sleep(1000);
    world.start();
  });
}

function loseStatus(world: World): void {
  const name = world.dice.pick(NAMES);
  world.tell(`${name} loses its status`);
  // The status is the only record of which tags were ours, so one that Git drops meanwhile may stay.
  world.forgetful.add(name);
  world.kube.setStatus(kindOf(name).plural, { name }, undefined);
}

function awsFault(world: World): void {
  const [name, fault] = world.dice.pick(Object.entries(FAULTS));
  const ms = 1000 + world.dice.below(30_000);
  world.tell(`AWS: ${name} for ${ms} ms`);
  const { remove: end } = world.aws.fault(fault);
  if (fault.error === 'throttle') world.throttledUntil = Math.max(world.throttledUntil, world.clock.now() + ms);
  void world.clock.sleep(ms).then(end);
}

function kubeFault(world: World): void {
  world.kubeFaultRate = world.dice.pick([0, 0.3]);
  world.tell(`Kubernetes fails ${world.kubeFaultRate} of writes`);
}

async function meddle(world: World): Promise<void> {
  const { dice, truth, aws } = world;
  const name = dice.pick([...GROUPS, 'subnet']);
  const [resource] = truth.of(name);
  if (!resource) return;
  const GroupId = resource.id;
  const rule = (port: number, Description?: string) => [
    { IpProtocol: 'tcp', FromPort: port, ToPort: port, IpRanges: [{ CidrIp: dice.pick(CIDRS), Description }] },
  ];
  const [operation, input] = dice.pick<[string, object]>([
    ['CreateTags', { Resources: [resource.id], Tags: [{ Key: 'audit', Value: 'yes' }] }],
    ...(name === 'subnet'
      ? [['DeleteSubnet', { SubnetId: resource.id }]]
      : [
          ['AuthorizeSecurityGroupIngress', { GroupId, IpPermissions: rule(22) }],
          ['RevokeSecurityGroupIngress', { GroupId, IpPermissions: rule(22) }],
          ['AuthorizeSecurityGroupIngress', { GroupId, IpPermissions: rule(8080, MARKER) }],
          ['DeleteSecurityGroup', { GroupId }],
        ]),
  ] as [string, object][]);
  const isDone = await aws.sendDirect('ec2', operation, input).then(Boolean, () => false);
  if (!isDone) return;
  world.tell(`someone calls ${operation} ${JSON.stringify(input)}`);
  world.meddledAt.set(name, world.clock.now());
  await truth.refresh();
}

const WEIGHTED = [
  [edit, 7],
  [editTwice, 2],
  [remove, 2],
  [restart, 3],
  [loseStatus, 1],
  [awsFault, 5],
  [kubeFault, 1],
  [meddle, 3],
] as const;

const HAPPENINGS = WEIGHTED.flatMap(([happening, weight]) => Array.from({ length: weight }, () => happening));

export async function somethingHappens(world: World): Promise<void> {
  await world.dice.pick(HAPPENINGS)(world);
}
