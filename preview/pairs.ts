import { ANNOTATION, deletionPolicyOf, type DeletionPolicy } from '../core/directives.ts';
import type { Kind } from '../core/kind.ts';
import type { ObjectReference } from '../core/references.ts';
import { compact, sortedBy, type Fields } from '../core/values.ts';
import { annotationList, annotationOf, ARGO, hookPhases } from '../plugin/annotations.ts';
import { identityOf, type Managed, type RenderedObject } from '../plugin/objects.ts';
import { isNamespace } from '../plugin/waves/needs.ts';
import type { Topic } from './findings.ts';
import type { Action } from './report.ts';

export interface SideObject extends RenderedObject {
  app?: string;
  /** Its Application is removed without a finalizer, so Argo CD leaves it in the cluster. */
  orphaned?: boolean;
}

/** All that goes to one cluster, before and after the change. */
export interface Sides {
  cluster?: string;
  base: SideObject[];
  head: SideObject[];
}

/** An object of our kinds as one side declares it. */
export interface Declared extends Managed {
  key: string;
  object: SideObject;
  /** From the object or its Namespace. */
  region?: string;
  account?: string;
  deletionPolicy: DeletionPolicy;
}

/** One AWS resource, and the objects that stand for it on each side. */
export interface Pair extends Topic {
  kind: Kind;
  base?: Declared;
  head?: Declared;
  /** The head's, or else the base's. */
  latest: Declared;
}

export function keyOfTarget({ target: { group, kind }, namespace, name }: ObjectReference): string {
  return identityOf({ group, kind, namespace, name });
}

/** The key of the object that `ackord/moved-from` names. */
export function formerKeyOf({ object, directives: { movedFrom } }: Declared): string | undefined {
  return (
    movedFrom && identityOf({ ...object, name: movedFrom.name, namespace: movedFrom.namespace ?? object.namespace })
  );
}

export function pairUp({ base, head, cluster }: Sides, defaultPolicy: DeletionPolicy): Pair[] {
  const unmatched = declaredIn(base, defaultPolicy);
  const heads = declaredIn(head, defaultPolicy);
  const pair = (latest: Declared, sides: Pick<Pair, 'base' | 'head'>): Pair => {
    const { kind, namespace, name, originOf } = latest.object;
    const origin = sides.head && originOf();
    return { ...sides, latest, kind: latest.kind, named: compact({ kind, namespace, name, cluster }), origin };
  };
  const take = (key = ''): Declared | undefined => {
    const taken = unmatched.get(key);
    unmatched.delete(key);
    return taken;
  };
  const kept = Array.from(heads.values(), (declared) => {
    const former = formerKeyOf(declared);
    const earlier = take(declared.key) ?? (heads.has(former ?? '') ? undefined : take(former));
    return pair(declared, { base: earlier, head: declared });
  });
  const removed = Array.from(unmatched.values(), (declared) => pair(declared, { base: declared }));
  return sortedBy([...kept, ...removed], ({ latest }) => latest.key);
}

function declaredIn(objects: readonly SideObject[], defaultPolicy: DeletionPolicy): Map<string, Declared> {
  const namespaces = new Map(objects.filter(isNamespace).map(({ name, manifest }) => [name, manifest]));
  const declared = new Map<string, Declared>();
  for (const object of objects) {
    const { managed, manifest } = object;
    if (!managed || hookPhases(manifest).includes('Skip')) continue;
    const namespace: Fields = namespaces.get(object.namespace) ?? {};
    const policy = annotationOf(namespace, `${managed.kind.service}.${ANNOTATION.deletionPolicy}`);
    declared.set(identityOf(object), {
      ...managed,
      key: identityOf(object),
      object,
      region: managed.directives.region ?? annotationOf(namespace, 'services.k8s.aws/default-region'),
      account: annotationOf(namespace, 'services.k8s.aws/owner-account-id'),
      deletionPolicy: managed.directives.deletionPolicy ?? (policy ? deletionPolicyOf(policy) : defaultPolicy),
    });
  }
  return declared;
}

export function hasSyncOption({ object }: Declared, option: string): boolean {
  return annotationList(object.manifest, ARGO.syncOptions).includes(option);
}

/** Why Argo CD leaves the object in the cluster once Git no longer has it. */
export function whyNotPruned(declared: Declared): string | undefined {
  if (declared.object.orphaned) return 'its Application has no resources finalizer';
  if (declared.directives.deletionProtection) return `it has ${ANNOTATION.deletionProtection}`;
  return hasSyncOption(declared, 'Prune=false') ? 'it has the sync option Prune=false' : undefined;
}

/** Why the resource outlives its object. */
export function whyRetained(declared: Declared): string | undefined {
  if (onlyObserves(declared)) return 'it was only observed';
  return declared.deletionPolicy === 'retain' ? 'its deletion policy is retain' : undefined;
}

export function onlyObserves({ directives, spec }: Declared): boolean {
  return directives.readOnly || !spec;
}

/** The id that the object was told to adopt or read. */
export function givenIdOf({ kind, base, head }: Pair): string | undefined {
  const [giver] = [base, head].filter((side) => side?.directives.adoptionPolicy || side?.directives.readOnly);
  return giver?.directives.adoptionFields?.[kind.idField];
}

/** What Git alone says will happen. */
export function intendedAction(pair: Pair): Action {
  const { base, head, latest } = pair;
  if (!head) return (whyNotPruned(latest) ?? whyRetained(latest)) ? 'retain' : 'delete';
  if (onlyObserves(head)) return 'observe';
  if (!base) return givenIdOf(pair) ? 'adopt' : 'create';
  if (onlyObserves(base)) return 'adopt';
  return base.key === head.key ? 'update' : 'move';
}
