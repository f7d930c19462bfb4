import type { Adapter } from '../../aws/adapter.ts';
import { OWNER_TAG } from '../../core/identity.ts';
import type { Kind } from '../../core/kind.ts';
import { isSynced } from './promises.ts';
import type { Bug } from './rig.ts';

const withKind = (adapter: Adapter, changes: Partial<Kind>): Adapter => ({
  ...adapter,
  kind: { ...adapter.kind, ...changes },
});
const isRevoke = (item: any) => Number(item.operation?.startsWith('Revoke') ?? false);

/** Each bug with the promise that it breaks. */
export const PLANTED_BUGS: Record<string, Bug & { breaks: string }> = {
  'revoking before authorizing': {
    breaks: 'No gap',
    adapter: (adapter) =>
      withKind(adapter, {
        update: (...given) => (adapter.kind.update?.(...given) ?? []).toSorted((a, b) => isRevoke(b) - isRevoke(a)),
      }),
  },
  'a create without the owner tag': {
    breaks: 'Exactly one',
    adapter: (adapter) =>
      withKind(adapter, {
        create(spec, context) {
          const { [OWNER_TAG]: _owner, ...tags } = context.tags;
          return adapter.kind.create(spec, { ...context, tags });
        },
      }),
  },
  'a Synced left over from the generation before': {
    breaks: 'Synced means converged',
    kube: (kube, rig) => ({
      ...kube,
      replace(resource, object: any, subresource) {
        const stored = rig.kube.find(resource.plural, object.metadata);
        const wasSynced =
          stored && isSynced({ ...stored, metadata: { generation: stored.status?.observedGeneration } });
        const status = wasSynced ? { ...object.status, conditions: stored.status.conditions } : object.status;
        return kube.replace(resource, { ...object, status }, subresource);
      },
    }),
  },
};
