import type { Transport } from '../../aws/transport.ts';
import type { Answered } from '../contract/aws.ts';
import { memoryCluster } from '../contract/clusters.ts';
import type { Fixture, Story } from '../contract/fixture.ts';
import { mapText } from '../contract/matching.ts';
import { World } from '../contract/world.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { isRead } from '../sandbox/proxy/model.ts';
import { mapShape, shapesOf } from '../sandbox/proxy/wire/shapes.ts';

interface RecordedCall extends Omit<Answered, 'output'> {
  /** The ids that first showed in the reply, by their place in it. */
  ids?: Record<string, string>;
}

/** The objects that a release left, and AWS's state as the calls that make it, since the emulator cannot load one. */
export interface Snapshot {
  story: string;
  account: string;
  time: number;
  objects: KubeObject[];
  calls: RecordedCall[];
}

/** A UUID, an EC2 id or an account. */
const ID = /\b(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[a-z]+-[\da-f]{8,17}|\d{12})\b/g;

const idsIn = (value: unknown): string[] => JSON.stringify(value).match(ID) ?? [];

function textsOf(value: unknown, path: string[] = []): [string, string][] {
  if (typeof value === 'string') return [[path.join('.'), value]];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => textsOf(inner, [...path, key]));
}

export async function record(fixture: Fixture, story: Story, motoUrl: string): Promise<Snapshot> {
  const world = await World.open(fixture, { motoUrl });
  const manifest = world.manifest({ tags: [{ key: 'team', value: 'web' }], ...story.spec });
  await world.converge(manifest);
  await world.sweep();
  const objects = [...(fixture.needs ?? []), manifest].map((one) => world.seen(one)!);
  world.close();
  const { answered, scope } = world.account;
  const calls = essentialCalls(answered, objects, scope.account);
  return { story: story.name, account: scope.account, time: world.clock.now(), objects, calls };
}

/** The writes, and each read that first shows an id which a write or an object holds. */
function essentialCalls(answered: Answered[], objects: KubeObject[], account: string): RecordedCall[] {
  const writes = answered.filter(({ operation }) => !isRead(operation));
  const unplaced = new Set(idsIn([writes.map(({ input }) => input), objects]));
  unplaced.delete(account);
  return answered.flatMap(({ output, ...call }) => {
    for (const id of idsIn(call.input)) unplaced.delete(id);
    const placed = textsOf(output).filter(([, text]) => idsIn(text).filter((id) => unplaced.delete(id)).length > 0);
    if (placed.length === 0 && isRead(call.operation)) return [];
    const input = mapShape(shapesOf(call.service, call.operation)!.input, call.input, (value, { type }) =>
      type === 'blob' ? Buffer.from(value).toString('base64') : value,
    );
    return { ...call, input, ...(placed.length > 0 && { ids: Object.fromEntries(placed) }) };
  });
}

/**
 * Makes the state again in a new account, where everything gets a new id. The objects stay as they were recorded, and
 * the controller's calls are translated instead.
 */
export async function restore(kind: string, snapshot: Snapshot, motoUrl: string): Promise<World> {
  const world = new World({ kind, needs: snapshot.objects, stories: [], read: async () => undefined }, motoUrl);
  const { account, clock } = world;
  const present = new Map([[snapshot.account, account.scope.account]]);
  const translated = (value: unknown, ids: Map<string, string>) =>
    mapText(value, (text) => text.replace(ID, (id) => ids.get(id) ?? id));

  for (const { time, service, operation, input, ids = {} } of snapshot.calls) {
    await clock.run(time - clock.now());
    const sent = mapShape(shapesOf(service, operation)!.input, translated(input, present), (value, { type }) =>
      type === 'blob' ? Buffer.from(value, 'base64') : type === 'timestamp' ? new Date(value) : value,
    );
    const texts = new Map(textsOf(await account.sendDirect(service, operation, sent)));
    for (const [path, recorded] of Object.entries(ids)) {
      const now = idsIn(texts.get(path) ?? '');
      for (const [index, id] of idsIn(recorded).entries()) present.set(id, present.get(id) ?? now[index]);
    }
  }
  await clock.run(snapshot.time - clock.now());

  const former = new Map([...present].map(([id, now]) => [now, id]));
  const transport: Transport = async (call) => translated(await account.transport(translated(call, present)), former);
  world.route = { scope: { ...account.scope, account: snapshot.account }, transport };
  world.cluster = memoryCluster(clock, snapshot.objects);
  await world.restart();
  return world;
}
