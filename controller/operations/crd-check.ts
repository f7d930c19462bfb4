import { definitionOf } from '../../core/crd.ts';
import { API_VERSION, groupOf, type Kind } from '../../core/kind.ts';
import { groupedBy, listed } from '../../core/values.ts';
import { KubeError, type KubeApi } from '../../kube/api.ts';
import { readIfServed, servedPlurals } from '../../kube/discovery.ts';

interface Node {
  properties?: Record<string, Node>;
  items?: Node;
  'x-kubernetes-group-version-kind'?: { kind: string }[];
}

/** Whether the served schema keeps every field of ours. The API server silently drops any other. */
function keeps(served: Node | undefined, { properties = {}, items }: Node): boolean {
  if (!served || (items && !keeps(served.items, items))) return false;
  return Object.entries(properties).every(([name, field]) => keeps(served.properties?.[name], field));
}

/** Discovery and OpenAPI are open to every account, which the CRDs themselves are not. */
async function faultsIn(kube: KubeApi, group: string, kinds: Kind[]): Promise<[fault: string, kind: string][]> {
  const plurals = await servedPlurals(kube, group);
  const path = `/openapi/v3/apis/${group}/${API_VERSION}`;
  const document = await readIfServed<{ components?: { schemas?: Record<string, Node> } }>(kube, path);
  const schemas = Object.values(document?.components?.schemas ?? {});
  return kinds.flatMap((kind): [string, string][] => {
    if (!plurals.includes(kind.plural)) return [['are not installed', kind.name]];
    const served = schemas.find((schema) => schema['x-kubernetes-group-version-kind']?.[0]?.kind === kind.name);
    if (!served) throw new KubeError(503, `${path} does not describe ${kind.name} yet`);
    if (!served.properties?.status?.properties?.observedGeneration) return [["are ACK's", kind.name]];
    const { spec, status } = definitionOf(kind);
    return keeps(served, { properties: { spec, status } }) ? [] : [['are from an older version', kind.name]];
  });
}

/** Why the controller cannot work with the cluster's CRDs, and what to apply. Undefined when it can. */
export async function crdProblem(kube: KubeApi, kinds: readonly Kind[]): Promise<string | undefined> {
  const faults: [string, string][] = [];
  for (const [group, members] of groupedBy(kinds, groupOf)) faults.push(...(await faultsIn(kube, group, members)));
  if (faults.length === 0) return undefined;
  const sentences = [...groupedBy(faults, ([fault]) => fault)].map(
    ([fault, found]) => `The CRDs of ${listed(found.map(([, name]) => name))} ${fault}.`,
  );
  const remedy =
    "Apply ackord's, which keep every object: kubectl apply --server-side --force-conflicts -f argocd/crds/. " +
    'Never delete a CRD. When coming from ACK, follow docs/migrating-from-ack.md first.';
  return [...sentences, remedy].join(' ');
}
