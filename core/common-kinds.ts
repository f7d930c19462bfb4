import type { Definition } from './crd.ts';
import { toOpenApi } from './schema/open-api.ts';
import * as s from './schema/schema.ts';
import { conditionsField } from './status.ts';
import { withValueAt } from './values.ts';

/** Every ACK controller installs this group's two CRDs, so ours add no field: either copy will do. */
export const COMMON_GROUP = 'services.k8s.aws';

const fieldExportSpec = s.object({
  from: s.required(
    s.object({
      resource: s.required(
        s.object(
          { group: s.required(s.string()), kind: s.required(s.string()), name: s.required(s.string()) },
          { description: 'An object in the same namespace.' },
        ),
      ),
      path: s.required(s.string({ description: 'A jq query. Its first result is exported.' })),
    }),
  ),
  to: s.required(
    s.object({
      kind: s.required(s.oneOf(['configmap', 'secret'])),
      name: s.required(s.string({ description: 'It must exist already.' })),
      namespace: s.string({ description: "By default the export's own." }),
      key: s.string({ description: 'By default <namespace>.<name> of the export.' }),
    }),
  ),
});

const labelSelector = s.object({ matchLabels: s.required(s.map(s.string())) });

const roleSelectorSpec = s.object({
  arn: s.required(s.string({ description: 'The role to assume for the objects that match.' })),
  namespaceSelector: s.object({ names: s.required(s.list(s.string())), labelSelector }),
  resourceLabelSelector: labelSelector,
  resourceTypeSelector: s.list(
    s.object({ group: s.required(s.string()), version: s.required(s.string()), kind: s.required(s.string()) }),
    { description: 'Any one entry must match. An empty string matches everything.' },
  ),
});

export type FieldExportSpec = s.Infer<typeof fieldExportSpec>;
export type RoleSelectorSpec = s.Infer<typeof roleSelectorSpec>;

export function commonDefinitions(): Definition[] {
  const immutable = [{ message: 'Value is immutable once set', rule: 'self == oldSelf' }];
  return [
    {
      group: COMMON_GROUP,
      name: 'FieldExport',
      plural: 'fieldexports',
      description: 'Copies one value of an object into a ConfigMap or Secret.',
      scope: 'Namespaced',
      columns: [],
      spec: withValueAt(toOpenApi(fieldExportSpec), 'properties.to.properties.kind.enum', ['configmap', 'secret']),
      status: toOpenApi(s.object({ conditions: s.required(conditionsField) })),
    },
    {
      group: COMMON_GROUP,
      name: 'IAMRoleSelector',
      plural: 'iamroleselectors',
      description: 'Grants an IAM role to the objects that match all of its selectors.',
      scope: 'Cluster',
      columns: [],
      spec: withValueAt(toOpenApi(roleSelectorSpec), 'properties.arn.x-kubernetes-validations', immutable),
      status: { type: 'object' },
    },
  ];
}
