import type { FieldExportSpec } from '../../core/common-kinds.ts';
import { ANNOTATION } from '../../core/directives.ts';
import type { Block } from '../../core/plan/plan.ts';
import { show } from '../../core/values.ts';
import type { Runtime } from '../engine/pass.ts';
import { hasStatus, type Metadata } from '../../kube/api.ts';
import type { ConfigMap } from '../kube/named-object.ts';
import { FLEET_CONFIG_MAP } from '../operations/fleet.ts';
import { ACCOUNT_MAP, TEAM_MAP } from '../../core/lifecycle/roles.ts';
import type { ExportBlock } from './outcome.ts';

const TARGETS = {
  configmap: { kind: 'ConfigMap', plural: 'configmaps', encode: (value: string) => value },
  secret: { kind: 'Secret', plural: 'secrets', encode: (value: string) => Buffer.from(value).toString('base64') },
};

function forbidden(message: string): Block {
  return { reason: 'ReferenceNotAllowed', message };
}

/** Puts the value under its key in the target, unless it is there already. */
export async function deliver(
  { kube, settings }: Runtime,
  from: Metadata,
  to: FieldExportSpec['to'],
  value: string,
): Promise<ExportBlock | undefined> {
  const { kind, plural, encode } = TARGETS[to.kind];
  const address = { namespace: to.namespace || from.namespace, name: to.name };
  const key = to.key || `${from.namespace}.${from.name}`;
  const label = `${kind} ${address.namespace}/${address.name}`;
  const isForeign = address.namespace !== from.namespace;
  const invalid = invalidTarget(to, key);
  if (invalid) return { reason: 'InvalidSpec', message: invalid };
  if (isForeign && !settings.crossNamespaceReferences)
    return forbidden(`${label} is in another namespace, which --enable-cross-namespace=false forbids.`);

  const resource = { apiVersion: 'v1', plural };
  try {
    const target = await kube.get<ConfigMap>(resource, address);
    const lacks = 'target';
    // One answer for both, so that a tenant cannot learn what exists elsewhere.
    if (isForeign && !accepts(target, from)) {
      const message = `${label} must exist, and list ${from.namespace} in its annotation ${ANNOTATION.acceptExportsFrom}.`;
      return { ...forbidden(message), lacks };
    }
    if (!target) return { reason: 'ReferenceNotFound', message: `${label} does not exist. Create it.`, lacks };
    if (target.data?.[key] === encode(value)) return undefined;
    const metadata = { resourceVersion: target.metadata.resourceVersion };
    await kube.patch(resource, address, { metadata, data: { [key]: encode(value) } });
    return undefined;
  } catch (error) {
    if (hasStatus(error, 403))
      return {
        ...forbidden(`The controller may not write ${label}. Grant it get and patch on that one.`),
        lacks: 'target',
      };
    if (!hasStatus(error, 413, 422)) throw error;
    return { reason: 'InvalidSpec', message: `${label} refused the value. It may be immutable, or full.` };
  }
}

function invalidTarget({ kind, name, namespace }: FieldExportSpec['to'], key: string): string | undefined {
  if (!/^[a-z\d][a-z\d.-]*$/.test(name) || !/^[a-z\d-]*$/.test(namespace ?? ''))
    return 'spec.to does not name an object.';
  if (kind === 'configmap' && [ACCOUNT_MAP, TEAM_MAP, FLEET_CONFIG_MAP].includes(name))
    return `spec.to.name: ${name} configures the controller, and takes no exports.`;
  if (/^[\w.-]{1,253}$/.test(key)) return undefined;
  return `spec.to.key: ${show(key)} is not a key. Use at most 253 letters, digits, dots, dashes and underscores.`;
}

function accepts(target: ConfigMap | undefined, { namespace }: Metadata): boolean {
  const accepted = target?.metadata.annotations?.[ANNOTATION.acceptExportsFrom] ?? '';
  return accepted.split(',').some((name) => name.trim() === namespace);
}
