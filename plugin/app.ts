/** The Argo CD Application that a render is for. */
export interface App {
  /** `<namespace>_<name>` for an Application outside Argo CD's own namespace. */
  name?: string;
  /** The destination namespace, which objects without one get. */
  namespace?: string;
  /** The rest of Argo CD's build environment, such as `ARGOCD_APP_SOURCE_PATH` and `KUBE_VERSION`. */
  variables?: Readonly<Record<string, string | undefined>>;
}

const BUILD_VARIABLE = /^(ARGOCD_APP_(?!PARAMETERS)|KUBE_(API_VERSIONS|VERSION)$)/;

export function appFromEnvironment(environment: NodeJS.ProcessEnv): App {
  return {
    name: environment.ARGOCD_APP_NAME || undefined,
    namespace: environment.ARGOCD_APP_NAMESPACE || undefined,
    variables: Object.fromEntries(Object.entries(environment).filter(([name]) => BUILD_VARIABLE.test(name))),
  };
}

/** Expands `$NAME` and `${NAME}` from the build environment alone, so that a parameter cannot read the sidecar's. */
export function expandVariables(text: string, app: App): string {
  const variables = new Map(
    Object.entries({ ...app.variables, ARGOCD_APP_NAME: app.name, ARGOCD_APP_NAMESPACE: app.namespace }),
  );
  return text.replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, (match, braced?: string, bare?: string) =>
    match === '$$' ? '$' : (variables.get(braced ?? bare ?? '') ?? ''),
  );
}

export function clusterOf({ variables }: App): { kubeVersion?: string; apiVersions: string[] } {
  return {
    kubeVersion: variables?.KUBE_VERSION || undefined,
    apiVersions: variables?.KUBE_API_VERSIONS?.split(',').filter(Boolean) ?? [],
  };
}
