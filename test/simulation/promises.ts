import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../sandbox/proxy/faults.ts';
import { NAMES, peerOf, type Design } from './designs.ts';
import { addressesIn, everyPacket, firewall } from './traffic.ts';
import type { Held } from './truth.ts';
import type { World } from './world.ts';

/** How long the controller may act on what was true before: a lagging watch or read, plus a pass. */
const LAG_MS = 12_000;

const conditionOf = (object: any, type: string) =>
  object?.status?.conditions?.find((condition) => condition.type === type);

export const isSynced = (object: any) =>
  object?.status?.observedGeneration === object?.metadata.generation &&
  conditionOf(object, 'ACK.ResourceSynced')?.status === 'True';

function withIds({ truth }: World, rules: string[] = []): string[] {
  return rules.map((rule) => rule.replace(/[a-z][\w-]*$/, (name) => truth.of(name)[0]?.id ?? name));
}

/** How a resource differs from a design; nothing when it matches. */
export function mismatch(world: World, design: Design): string | undefined {
  const [resource] = world.truth.of(design.name);
  if (!resource) return 'it does not exist';
  const mayKeepTag = design.team === undefined && world.forgetful.has(design.name);
  const comparable = ({ flag, size, team, cidrs = [] }: Partial<Design>, rules: string[] = []) => ({
    flag,
    size,
    team: mayKeepTag ? undefined : team,
    cidrs: cidrs.toSorted(),
    rules: rules.toSorted(),
  });
  const [wanted, actual] = [comparable(design, withIds(world, design.rules)), comparable(resource, resource.rules)];
  return isDeepStrictEqual(wanted, actual)
    ? undefined
    : `wanted ${JSON.stringify(wanted)}, AWS has ${JSON.stringify(actual)}`;
}

function wasMeddledWith({ meddledAt, clock }: World, design: Design): boolean {
  const names = [design.name, ...(design.rules ?? []).map(peerOf)];
  return names.some((name) => clock.now() - (meddledAt.get(name) ?? -Infinity) < LAG_MS);
}

/** The designs that the controller may believe to be current. */
function recentDesigns({ versions, clock }: World, name: string): Design[] {
  const all = versions.get(name) ?? [];
  return all
    .filter((_, index) => clock.now() - (all[index + 1]?.since ?? Infinity) < LAG_MS)
    .map(({ design }) => design);
}

function dropsWantedTraffic(world: World, before: Held, after: Held, design: Design): boolean {
  if (before.cidrs) {
    const [kept, wanted] = [addressesIn(after.cidrs!), addressesIn(design.cidrs!)];
    return addressesIn(before.cidrs).some((address) => wanted.includes(address) && !kept.includes(address));
  }
  const all = world.truth.all();
  const entriesOf = (id: string) => all.find((resource) => resource.id === id)?.cidrs ?? [];
  const [was, is, wanted] = [before.rules, after.rules, withIds(world, design.rules)].map((rules = []) =>
    firewall(rules, entriesOf),
  );
  // What a group gets only by an entry that the list's own spec has dropped is not allowed in the end.
  const lists = world.isWanted('list') ? recentDesigns(world, 'list') : [];
  const inTheEnd = lists.map(({ cidrs }) => firewall(withIds(world, design.rules) ?? [], () => cidrs!));
  const groups = all.filter((resource) => resource.rules && resource.name).map(({ id }) => id);
  return everyPacket(groups).some(
    (packet) => was!(packet) && !is!(packet) && [wanted!, ...inTheEnd].every((allows) => allows(packet)),
  );
}

function checkChange(world: World, call: Call, before: Held, after: Held | undefined): void {
  const { name } = before;
  if (!name) return world.violate('Only its own', `${call.operation} changed the stranger ${before.id}`);
  if (!world.isWanted(name)) return;
  if (!after) return world.violate('Exactly one', `${call.operation} deleted ${name}, which is wanted`);
  if (before.tags.audit !== after.tags.audit || !isDeepStrictEqual(before.marked, after.marked)) {
    world.violate('Only its own', `${call.operation} removed a foreign tag or rule from ${name}`);
  }
  const designs = recentDesigns(world, name);
  const isExcused = (design: Design) =>
    wasMeddledWith(world, design) || !dropsWantedTraffic(world, before, after, design);
  if (!designs.some(isExcused)) world.violate('No gap', `${call.operation} dropped traffic that ${name} still wants`);
}

async function checkCall(world: World, call: Call): Promise<void> {
  const { truth } = world;
  if (call.outcome === 'throttled' && world.clock.now() > world.throttledUntil)
    world.violate('Never hot', `${call.operation} passed AWS's rate limit`);
  if (!call.write) return;
  world.tell(`${call.operation} ${call.error ?? call.outcome} ${JSON.stringify(call.input).slice(0, 260)}`);
  if (call.outcome !== 'ok' && call.outcome !== 'lost') return;
  const earlier = truth.all();
  await truth.refresh(call.operation);
  const now = new Map(truth.all().map((resource) => [resource.id, resource]));
  const named = JSON.stringify(call.input);
  for (const before of earlier) {
    const after = now.get(before.id);
    if (named.includes(before.id) && !isDeepStrictEqual(before, after)) checkChange(world, call, before, after);
  }
  for (const name of NAMES) {
    const resources = truth.of(name);
    if (resources.length > 1) world.violate('Exactly one', `${name} has ${resources.length} resources`);
    // A rule that names a resource which comes or goes is about to change through no fault of its own.
    if (
      resources.length !== earlier.filter((resource) => resource.name === name).length &&
      !call.operation.startsWith('Create')
    ) {
      world.meddledAt.set(name, world.clock.now());
    }
  }
}

function checkObject(world: World, current: any, previous: any): void {
  const { name } = (current ?? previous).metadata;
  if (!current) {
    world.tell(`${name} is gone`);
    if (world.truth.of(name).length > 0) world.violate('Exactly one', `${name} went and left its resource behind`);
    return;
  }
  if (!world.isUserWriting && !isDeepStrictEqual(current.spec, previous.spec))
    world.violate('Spec belongs to Git', name);
  checkCondition(world, current, previous);
}

function checkCondition(world: World, current: any, previous: any): void {
  const { name, uid } = current.metadata;
  const [synced, earlier] = [current, previous].map((object) => conditionOf(object, 'ACK.ResourceSynced'));
  const { observedGeneration } = current.status ?? {};
  if (!synced || (isDeepStrictEqual(synced, earlier) && observedGeneration === previous.status.observedGeneration))
    return;
  world.tell(`${name} generation ${observedGeneration}: ${synced.reason} ${synced.message?.slice(0, 160) ?? ''}`);
  if (synced.status !== 'True') {
    if (!synced.message) world.violate('Never silent', `${name} is unsynced and does not say why`);
    return;
  }
  const version = world.versions.get(name)!.findLast((one) => one.uid === uid && one.generation === observedGeneration);
  const difference = version && !wasMeddledWith(world, version.design) && mismatch(world, version.design);
  if (difference) world.violate('Synced means converged', `${name} generation ${observedGeneration}: ${difference}`);
}

/** Checks the promises after every AWS call and every change to an object. */
export function watchPromises(world: World): void {
  world.aws.after((call) => checkCall(world, call));
  world.kube.onChange = (current, previous) => checkObject(world, current, previous);
}
