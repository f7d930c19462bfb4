import { readDirectives } from '../../core/directives.ts';
import { displayName } from '../../core/identity.ts';
import type { Block, Step } from '../../core/plan/plan.ts';
import { resolveReferences } from '../../core/references.ts';
import { readSpec } from '../../core/spec.ts';
import { valueAt } from '../../core/values.ts';
import type { KubeObject } from '../../kube/api.ts';
import { isDeleting, nameOf } from './objects.ts';
import type { Pass } from './pass.ts';

/** Holds back a release while another object of the kind is about to take the same thing, which it does in one call. */
export function handoverBlock(pass: Pass, { releases }: Step): Block | undefined {
  if (!releases) return undefined;
  const taker = [...pass.store.values()]
    .filter((other) => other.metadata.uid !== pass.object.metadata.uid && !isDeleting(other))
    .filter((other) => !readDirectives(pass.kind, other.metadata.annotations).directives.readOnly)
    .find((other) => namesId(pass, other, releases));
  if (!taker) return undefined;
  const message = `Keeping ${releases} until ${displayName(nameOf(taker))} has taken it over. See its conditions.`;
  return { reason: 'AwaitingTakeover', message };
}

/** From the spec itself, since the object may not have had a pass yet. */
function namesId({ kind, runtime }: Pass, object: KubeObject, id: string): boolean {
  const { spec = {} } = readSpec(kind, object.spec, { stored: true });
  const resolved = resolveReferences(kind, spec, nameOf(object).namespace, ({ target, namespace, name }) => {
    const referred = runtime.catalog.get({ kind: target.kind, namespace, name });
    return (valueAt(referred, target.field) as string | undefined) ?? '';
  });
  return JSON.stringify({ ...resolved, tags: undefined }).includes(`"${id}"`);
}
