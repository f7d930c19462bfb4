import type { Rig } from './rig.ts';

export const SHARDS = ['default', 'blue', 'green'];

const labelled = (shard: string) => ({ 'ackord/shard': shard });

/** Gives each new object a shard at random, and moves one in five with its edit or within seconds of any change. */
export function scatter({ kube, dice, clock }: Rig, tell: (line: string) => void): void {
  const [apply, remove] = [kube.apply.bind(kube), kube.delete.bind(kube)];
  const moveSoon = async (plural: string, address: { name: string }) => {
    if (!dice.chance(0.2)) return;
    await clock.sleep(dice.below(2000));
    const [stored, shard] = [kube.find(plural, address), dice.pick(SHARDS)];
    if (!stored) return;
    tell(`${address.name} is labelled ${shard}`);
    apply(plural, { ...stored, metadata: { name: address.name, labels: labelled(shard) } });
  };
  kube.apply = (plural, manifest) => {
    if (manifest.kind === 'ConfigMap') return apply(plural, manifest);
    const shard = !kube.find(plural, manifest.metadata) || dice.chance(0.2) ? dice.pick(SHARDS) : undefined;
    if (shard) tell(`${manifest.metadata.name} is labelled ${shard}`);
    apply(plural, shard ? { ...manifest, metadata: { ...manifest.metadata, labels: labelled(shard) } } : manifest);
    void moveSoon(plural, manifest.metadata);
  };
  kube.delete = (plural, address) => {
    remove(plural, address);
    if (plural !== 'configmaps') void moveSoon(plural, address);
  };
}

/** Takes a shard's log record. When the reply to a write comes, no other shard may have been given the object. */
export function checkWriter(rig: Rig, shard: string, { msg, kind, name, operation }: Record<string, string>): void {
  if (!msg!.startsWith('aws write')) return;
  const object = rig.kube.all().find((one) => one.kind === kind && one.metadata.name === name);
  const recorded = object?.status?.ackord?.shard;
  if (recorded && recorded !== shard)
    rig.violate('One writer', `${shard} sent ${operation} for ${name} of ${recorded}`);
}
