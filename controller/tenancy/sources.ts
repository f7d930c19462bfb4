import { COMMON_GROUP, type RoleSelectorSpec } from '../../core/common-kinds.ts';
import { API_VERSION } from '../../core/kind.ts';
import { ACCOUNT_MAP, TEAM_MAP, type Grants } from '../../core/lifecycle/roles.ts';
import type { ControllerFlags } from '../flags.ts';
import { NAMESPACES, type KubeObject, type Metadata } from '../../kube/api.ts';
import { CONFIG_MAPS, isPermitted, storeOfOne, type ConfigMap, type Watching } from '../kube/named-object.ts';
import { Store } from '../kube/store.ts';

const ROLE_SELECTORS = { apiVersion: `${COMMON_GROUP}/${API_VERSION}`, plural: 'iamroleselectors' };

export interface RoleSelector extends KubeObject {
  spec?: RoleSelectorSpec;
}

/** The cluster's objects that say where, and as whom, a namespace acts. */
export interface Sources extends Grants {
  /** Undefined while it has not been seen. One that the controller may not read has nothing but its name. */
  namespace(name: string): Metadata | undefined;
}

export interface SourceOptions extends Watching<KubeObject> {
  /** Fills a store: once, or for as long as the controller runs. */
  open(store: Store): Promise<unknown>;
}

export async function openSources(flags: ControllerFlags, options: SourceOptions): Promise<Sources> {
  const maps = await openRoleMaps(flags, options);
  const selectors = new Store<RoleSelector>(ROLE_SELECTORS, { ...options, selections: [{}] });
  if (flags.featureGates.IAMRoleSelector) await options.open(selectors);
  const grantsRoles = flags.featureGates.IAMRoleSelector || [...maps.values()].some((map) => map()?.data);
  return {
    namespace: await openNamespaces(flags.watchNamespace, grantsRoles, options),
    roleMap: (name) => maps.get(name)?.()?.data ?? {},
    roleSelectors: () => [...selectors.values()],
  };
}

/** A map that may not be read is empty, so the namespaces that need it get no role at all. */
async function openRoleMaps(
  { enableCarm, featureGates, systemNamespace: namespace }: ControllerFlags,
  options: SourceOptions,
): Promise<Map<string, () => ConfigMap | undefined>> {
  const maps = new Map<string, () => ConfigMap | undefined>();
  for (const name of enableCarm ? [ACCOUNT_MAP, ...(featureGates.TeamLevelCARM ? [TEAM_MAP] : [])] : []) {
    const store = storeOfOne<ConfigMap>(CONFIG_MAPS, { namespace, name }, options);
    if (await isPermitted(options.open(store))) maps.set(name, () => store.get({ namespace, name }));
    else options.log.warn({ namespace, name }, 'may not read a role map, so it grants no role');
  }
  return maps;
}

async function openNamespaces(
  watched: string[],
  grantsRoles: boolean,
  options: SourceOptions,
): Promise<Sources['namespace']> {
  if (watched.length === 0) {
    const all = new Store(NAMESPACES, { ...options, selections: [{}] });
    await options.open(all);
    return (name) => all.get({ name })?.metadata;
  }
  const stores = new Map<string, Store>();
  for (const name of watched) {
    const store = storeOfOne(NAMESPACES, { name }, options);
    if (await isPermitted(options.open(store))) stores.set(name, store);
    else if (grantsRoles) {
      // Going on would act as the controller itself for a namespace that has a role of its own.
      throw new Error(
        `Roles are granted by namespace, but Namespace ${name} may not be read. Grant list and watch on it, or turn off --enable-carm and the IAMRoleSelector gate.`,
      );
    } else options.log.warn({ namespace: name }, 'may not read a namespace, so its annotations have no effect');
  }
  return (name) => (stores.has(name) ? stores.get(name)?.get({ name })?.metadata : { name });
}
