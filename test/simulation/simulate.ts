import { NAMES, peerOf, randomDesign } from './designs.ts';
import { somethingHappens } from './happenings.ts';
import { isSynced, mismatch, watchPromises } from './promises.ts';
import type { Variant } from './rig.ts';
import { World } from './world.ts';

const HAPPENINGS = 30;
const MINUTE = 60_000;

/** Look-alikes of what the objects ask for, which must never be touched. */
async function addStrangers({ aws, truth }: World): Promise<void> {
  const { Vpc } = await aws.sendDirect('ec2', 'CreateVpc', { CidrBlock: '10.0.0.0/16' });
  await aws.sendDirect('ec2', 'CreateSecurityGroup', {
    GroupName: 'group-a',
    Description: 'group-a',
    VpcId: Vpc.VpcId,
  });
  await aws.sendDirect('ec2', 'CreateManagedPrefixList', {
    PrefixListName: 'list',
    AddressFamily: 'IPv4',
    MaxEntries: 2,
  });
  await truth.refresh();
}

/** Ends the faults and does what the conditions would tell a person to: raise the quota, drop dangling references. */
function calmDown(world: World): void {
  world.tell('the faults end');
  world.aws.clearFaults();
  world.kubeFaultRate = 0;
  world.aws.settings.rulesPerGroup = 60;
  for (const name of NAMES.filter(world.isWanted)) {
    const design = world.designOf(name)!;
    const rules = design.rules?.filter((rule) => peerOf(rule).includes('/') || world.isWanted(peerOf(rule)));
    if (rules?.length !== design.rules?.length) world.apply({ ...design, rules });
  }
}

function unsettled(world: World): string[] {
  return NAMES.flatMap((name) => {
    const object = world.object(name);
    if (!object) return [];
    const difference = isSynced(object) ? mismatch(world, world.designOf(name)!) : 'it is not synced';
    return difference ? [`${name}: ${difference}`] : [];
  });
}

async function checkQuiet(world: World): Promise<void> {
  const since = world.aws.calls.length;
  world.tell('every object is respelled, and the controller restarts');
  world.aws.fault({ shuffle: true });
  for (const name of world.dice.some(NAMES.filter(world.isWanted), NAMES.length)) world.apply(world.designOf(name)!);
  world.start();
  await world.clock.run(1.1 * MINUTE);
  const [write] = world.aws.writes(since);
  if (write) world.violate('Quiet', `${write.operation} was sent though AWS matched`);
}

/** One run: random happenings under the promises' watch, then convergence, then silence. */
export async function simulate(seed: number, bug?: Variant): Promise<World> {
  const world = new World(seed, bug);
  const { clock, dice, aws } = world;
  const hasFailed = () => world.violations.length + aws.failures.length > 0;
  aws.settings.rulesPerGroup = dice.pick([4, 6, 60]);
  aws.settings.provisioning = { 'prefix-list': { ms: dice.below(3000) } };
  await addStrangers(world);
  watchPromises(world);
  world.start();
  for (const name of NAMES) world.apply(randomDesign(dice, name));

  for (let count = 0; count < HAPPENINGS && !hasFailed(); count++) {
    await somethingHappens(world);
    await clock.run(dice.pick([100, 500, 2000, 15_000]), hasFailed);
  }
  await clock.run(5000, hasFailed);
  calmDown(world);
  for (let minutes = 0; minutes < 20 && !hasFailed() && (minutes === 0 || unsettled(world).length > 0); minutes++) {
    await clock.run(MINUTE, hasFailed);
  }
  if (!hasFailed()) for (const line of unsettled(world)) world.violate('Convergence', line);
  if (!hasFailed()) await checkQuiet(world);
  for (const failure of aws.failures) world.violate('The simulation itself', String((failure as Error).stack));
  world.crash();
  return world;
}
