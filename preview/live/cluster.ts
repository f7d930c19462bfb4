import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { COMMON_GROUP } from '../../core/common-kinds.ts';
import { API_VERSION } from '../../core/kind.ts';
import type { PolicyFlags } from '../../core/lifecycle/policy.ts';
import { ACCOUNT_MAP, TEAM_MAP, type Grants } from '../../core/lifecycle/roles.ts';
import type { Target } from '../../core/schema/schema.ts';
import { NAMESPACES, type KubeApi, type KubeObject, type Resource, type Selection } from '../../kube/api.ts';
import { generalFinding } from '../findings.ts';
import type { Finding } from '../report.ts';

type Objects = Map<string, KubeObject>;

/** With no configuration the client library would try localhost. It is slow to load, and most runs do without. */
export async function connect(context?: string): Promise<KubeApi | undefined> {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  if (!context && !KUBECONFIG && !KUBERNETES_SERVICE_HOST && !existsSync(join(homedir(), '.kube', 'config')))
    return undefined;
  const { HttpKubeApi } = await import('../../kube/http-api.ts');
  return new HttpKubeApi(context);
}

/** The preview's only way to the cluster. Each answer is undefined when there is no cluster, or it cannot be asked. */
export class ClusterReader {
  readonly findings: Finding[] = [];
  readonly #kube: KubeApi | undefined;
  readonly #lists = new Map<string, Promise<Objects | undefined>>();

  /** A kubeconfig that cannot be used is only noted, unless one of its contexts was asked for. */
  static async open(context: string | undefined): Promise<ClusterReader> {
    try {
      return new ClusterReader(await connect(context));
    } catch (error) {
      if (context) throw error;
      const reader = new ClusterReader(undefined);
      reader.#note('objects', error);
      return reader;
    }
  }

  constructor(kube: KubeApi | undefined) {
    this.#kube = kube;
  }

  /** The objects of one type in one namespace, by name. */
  objects({ group, plural }: Pick<Target, 'group' | 'plural'>, namespace: string): Promise<Objects | undefined> {
    return this.#list({ apiVersion: `${group}/${API_VERSION}`, plural }, { namespace });
  }

  async namespace(name: string): Promise<KubeObject | undefined> {
    return this.#kube?.get(NAMESPACES, { name }).catch((error: unknown) => this.#note('namespaces', error));
  }

  /** Undefined too when there is no role map, which more likely means another --system-namespace than no grant. */
  async grants({ enableCarm, featureGates, systemNamespace: namespace }: PolicyFlags): Promise<Grants | undefined> {
    if (featureGates.IAMRoleSelector) {
      const selectors = await this.#list(
        { apiVersion: `${COMMON_GROUP}/${API_VERSION}`, plural: 'iamroleselectors' },
        {},
      );
      return (
        selectors && {
          roleMap: () => ({}),
          roleSelectors: () => [...selectors.values()] as ReturnType<Grants['roleSelectors']>,
        }
      );
    }
    const maps = new Map<string, Record<string, string>>();
    for (const name of enableCarm ? [ACCOUNT_MAP, ...(featureGates.TeamLevelCARM ? [TEAM_MAP] : [])] : []) {
      const found = await this.#list(
        { apiVersion: 'v1', plural: 'configmaps' },
        { namespace, fieldSelector: `metadata.name=${name}` },
      );
      const { data } = (found?.get(name) ?? {}) as { data?: Record<string, string> };
      if (data) maps.set(name, data);
    }
    return maps.size > 0 ? { roleMap: (name) => maps.get(name) ?? {}, roleSelectors: () => [] } : undefined;
  }

  #list(resource: Resource, selection: Selection): Promise<Objects | undefined> {
    const key = JSON.stringify([resource, selection]);
    const list = async (): Promise<Objects | undefined> => {
      const found: Objects = new Map();
      await this.#kube?.list(resource, selection, (item) => found.set(item.metadata.name, item));
      return this.#kube && found;
    };
    if (!this.#lists.has(key))
      this.#lists.set(
        key,
        list().catch((error: unknown) => this.#note(resource.plural, error)),
      );
    return this.#lists.get(key) as Promise<Objects | undefined>;
  }

  #note(what: string, error: unknown): undefined {
    const message = `The cluster could not be asked for ${what}, so Git and the owner tags stand in: ${(error as Error).message}`;
    if (!this.findings.some((found) => found.message === message))
      this.findings.push(generalFinding('assumed', message));
    return undefined;
  }
}
