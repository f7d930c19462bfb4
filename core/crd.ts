import { API_VERSION, groupOf, type Kind } from './kind.ts';
import { toOpenApi } from './schema/open-api.ts';
import { statusSchemaOf } from './status.ts';
import type { Fields } from './values.ts';

const SYNCED = '.status.conditions[?(@.type=="ACK.ResourceSynced")]';

const OUR_COLUMNS = [
  { name: 'Synced', type: 'string', jsonPath: `${SYNCED}.status` },
  { name: 'Reason', type: 'string', jsonPath: `${SYNCED}.reason` },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
];

export interface Definition {
  group: string;
  name: string;
  plural: string;
  description: string;
  scope: 'Namespaced' | 'Cluster';
  columns: Kind['columns'];
  /** OpenAPI schemas. */
  spec: Fields;
  status: Fields;
}

export function definitionOf(kind: Kind): Definition {
  return {
    group: groupOf(kind),
    name: kind.name,
    plural: kind.plural,
    description: kind.description,
    scope: 'Namespaced',
    columns: [...kind.columns, ...OUR_COLUMNS],
    spec: toOpenApi(kind.spec),
    status: toOpenApi(statusSchemaOf(kind)),
  };
}

export function crdOf({ group, name, plural, description, scope, columns, spec, status }: Definition): Fields {
  const properties = { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { type: 'object' } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      annotations: {
        // Deleting a CRD deletes all of its objects.
        'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false,ServerSideApply=true',
        'helm.sh/resource-policy': 'keep',
      },
    },
    spec: {
      group,
      names: { kind: name, listKind: `${name}List`, plural, singular: name.toLowerCase() },
      scope,
      versions: [
        {
          name: API_VERSION,
          served: true,
          storage: true,
          subresources: { status: {} },
          // The API server drops an empty list, so every later apply would see a difference.
          ...(columns.length > 0 && { additionalPrinterColumns: columns }),
          schema: { openAPIV3Schema: { description, type: 'object', properties: { ...properties, spec, status } } },
        },
      ],
    },
  };
}
