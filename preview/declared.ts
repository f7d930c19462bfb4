import { ANNOTATION, type DeletionPolicy } from '../core/directives.ts';
import type { ObjectName } from '../core/identity.ts';
import { DEFAULT_REGION, namespacePolicyOf } from '../core/lifecycle/place.ts';
import { OWNER_ACCOUNT, type Labelled } from '../core/lifecycle/roles.ts';
import { annotationList, ARGO, hookPhases } from '../plugin/annotations.ts';
import { identityOf, type Managed, type RenderedObject } from '../plugin/objects.ts';

export interface SideObject extends RenderedObject {
  app?: string;
  /** Its Application is removed without a finalizer, so Argo CD leaves it in the cluster. */
  orphaned?: boolean;
}

/** An object of our kinds as one side declares it. */
export interface Declared extends Managed {
  key: string;
  name: ObjectName;
  object: SideObject;
  /** Its Namespace, if the same side has that. */
  namespace?: Labelled;
  /** From the object or its Namespace. */
  region?: string;
  account?: string;
  deletionPolicy: DeletionPolicy;
}

export function declaredIn(objects: readonly SideObject[], defaultPolicy: DeletionPolicy): Map<string, Declared> {
  const namespaces = new Map(
    objects
      .filter(({ group, kind }) => kind === 'Namespace' && !group)
      .map(({ name, manifest }) => [name, manifest.metadata as Labelled]),
  );
  const declared = new Map<string, Declared>();
  for (const object of objects) {
    const { managed, manifest } = object;
    if (!managed || hookPhases(manifest).includes('Skip')) continue;
    const namespace = namespaces.get(object.namespace);
    declared.set(identityOf(object), {
      ...managed,
      key: identityOf(object),
      name: { kind: managed.kind.name, namespace: object.namespace, name: object.name },
      object,
      namespace,
      region: managed.directives.region ?? namespace?.annotations?.[DEFAULT_REGION],
      account: namespace?.annotations?.[OWNER_ACCOUNT],
      deletionPolicy: managed.directives.deletionPolicy ?? namespacePolicyOf(managed.kind, namespace) ?? defaultPolicy,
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

export function onlyObserves({ directives, spec }: Declared): boolean {
  return directives.readOnly || !spec;
}
