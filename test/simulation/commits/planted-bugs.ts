import { MEMBER_ANNOTATION } from '../../../core/order/members.ts';
import type { Bug } from '../rig.ts';
import { hashOf } from './simulate.ts';

/** The controller gives itself the consent that a held removal names, so that the removal waits for nothing. */
export const REMOVE_FIRST: Bug = {
  kube: (kube, rig) => ({
    ...kube,
    async replace(resource, object: any, subresource) {
      const stored: any = await kube.replace(resource, object, subresource);
      const [hash, latest] = [hashOf(stored), rig.kube.find(resource.plural, object.metadata)];
      if (hash && latest?.metadata.annotations?.['ackord/allow-disruption'] !== hash) {
        const metadata = { name: object.metadata.name, annotations: { 'ackord/allow-disruption': hash } };
        if (latest) rig.kube.apply(resource.plural, { ...latest, metadata });
      }
      return stored;
    },
  }),
};

function unmarked(object: any) {
  delete object?.metadata.annotations?.[MEMBER_ANNOTATION];
  return object;
}

/** The controller sees no list of members and no mark, so it orders only what has arrived. */
export const BLIND_TO_THE_COMMIT: Bug = {
  kube: (kube) => ({
    ...kube,
    get: (...given) => kube.get(...given).then(unmarked),
    patch: (...given) => kube.patch(...given).then(unmarked),
    replace: (...given) => kube.replace(...given).then(unmarked),
    list: (resource, selection, onItem) =>
      kube.list(resource, selection, (item: any) => item.data || onItem(unmarked(item))),
    watch: (resource, from, onEvent, signal) =>
      kube.watch(
        resource,
        from,
        ({ type, object }: any) => object.data || onEvent({ type, object: unmarked(object) }),
        signal,
      ),
  }),
};
