import type { Kind, TaggedSpec, Tags } from '../../core/kind.ts';
import { MAX_TAGS } from '../../core/tags.ts';
import manifest from '../../package.json' with { type: 'json' };
import type { KubeObject } from '../../kube/api.ts';

/** Fills in ACK's tokens. A tag that comes out empty is left out, and so is one that the spec leaves no room for. */
export function expandTags(templates: readonly [string, string][], kind: Kind, { metadata, spec }: KubeObject): Tags {
  const tokens: Record<string, string | undefined> = {
    '%CONTROLLER_SERVICE%': kind.service,
    '%CONTROLLER_VERSION%': manifest.version,
    '%K8S_NAMESPACE%': metadata.namespace,
    '%K8S_RESOURCE_NAME%': metadata.name,
    '%K8S_RESOURCE_KIND%': kind.name,
    '%MANAGED_BY%': metadata.labels?.['app.kubernetes.io/managed-by'] ?? '',
    '%KRO_VERSION%': metadata.labels?.['kro.run/kro-version'] ?? '',
  };
  const room = Math.max(0, MAX_TAGS - ((spec as TaggedSpec | undefined)?.tags?.length ?? 0));
  const tags = templates.map(([key, value]) => [key, value.replace(/%\w+%/g, (token) => tokens[token] ?? token)]);
  return Object.fromEntries(tags.filter(([, value]) => value !== '').slice(0, room));
}
