import { CRDS, hasStatus, type KubeApi, type Resource } from '../../kube/api.ts';

/** Deleting a CRD deletes all of its objects, and nobody who does that means to delete what they stand for. */
export async function isCrdBeingDeleted(kube: KubeApi, { apiVersion, plural }: Resource): Promise<boolean> {
  try {
    const crd = await kube.get(CRDS, { name: `${plural}.${apiVersion.split('/')[0]}` });
    return !crd || crd.metadata.deletionTimestamp !== undefined;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    // Namespaced RBAC cannot read CRDs. Discovery is open to all, and stops offering `create` for one being deleted.
    const { resources } = await kube.read<{ resources: { name: string; verbs: string[] }[] }>(`/apis/${apiVersion}`);
    return !resources.some(({ name, verbs }) => name === plural && verbs.includes('create'));
  }
}
