import { SUBNET } from '../../core/ec2/fields.ts';
import { providedBy, PROVIDER_KINDS, requiredBy } from '../../core/order/needs.ts';
import { resolveReferences, standInFor } from '../../core/references.ts';
import { groupedBy, isFields, type Fields } from '../../core/values.ts';
import { identityOf, type RenderedObject } from '../objects.ts';
import { fieldsAt, listAt, stringAt } from '../values.ts';
import { podGroupsOf } from '../workloads/policies.ts';

const ROLE_MAPS = ['ack-role-account-map', 'ack-role-team-map'];

export function isNamespace({ group, kind }: RenderedObject): boolean {
  return group === '' && kind === 'Namespace';
}

/** Whether the object decides which role the controller takes. */
export function grantsRole({ group, kind, name }: RenderedObject): boolean {
  if (group === 'services.k8s.aws') return kind === 'IAMRoleSelector';
  return group === '' && kind === 'ConfigMap' && ROLE_MAPS.includes(name);
}

export function isAckResource({ group }: RenderedObject): boolean {
  return group.endsWith('.services.k8s.aws');
}

/** Gives a function that lists what an object needs from the same render. */
export function needsAmong(objects: readonly RenderedObject[]): (object: RenderedObject) => RenderedObject[] {
  const byIdentity = new Map(objects.map((object) => [identityOf(object), object]));
  const namespaces = groupedBy(objects.filter(isNamespace), ({ name }) => name);
  const resources = groupedBy(objects.filter(isAckResource), ({ namespace, name }) => `${namespace}/${name}`);
  const grants = objects.filter(grantsRole);
  const providersOf = providersAmong(objects);

  const targetsOf = (object: RenderedObject): RenderedObject[] => {
    if (!object.managed) {
      return referencesIn(object.manifest.spec, '').flatMap(({ field, from }) => {
        const named = resources.get(`${stringAt(from, 'namespace') ?? object.namespace}/${stringAt(from, 'name')}`);
        return likelyTargets(field, named ?? []);
      });
    }
    const referred = object.managed.references.flatMap(
      ({ target: { group, kind }, namespace, name }) =>
        byIdentity.get(identityOf({ group, kind, namespace, name })) ?? [],
    );
    return [...referred, ...providersOf(object)];
  };

  return (object) => {
    if (isNamespace(object) || object.kind === 'IAMRoleSelector') return [];
    const namespace = namespaces.get(object.namespace) ?? [];
    if (!isAckResource(object))
      return [...namespace, ...podGroupsOf(object).flatMap((group) => byIdentity.get(identityOf(group)) ?? [])];
    const needs = new Set([...namespace, ...grants.filter((grant) => mayApply(grant, object)), ...targetsOf(object)]);
    needs.delete(object);
    return [...needs];
  };
}

/** Gives a function that lists the objects which AWS needs for one of ours, though no reference names them. */
function providersAmong(objects: readonly RenderedObject[]): (object: RenderedObject) => RenderedObject[] {
  const specOf = ({ managed, namespace }: RenderedObject): object =>
    managed?.spec ? resolveReferences(managed.kind, managed.spec, namespace, standInFor) : {};
  const ofKinds = (kinds: readonly string[]): RenderedObject[] =>
    objects.filter(({ managed, kind }) => managed && kinds.includes(kind));
  const offers = ofKinds(Object.values(PROVIDER_KINDS).flat()).flatMap((object) =>
    providedBy(object.kind, specOf(object)).map((link) => ({ link, object })),
  );
  const providers = groupedBy(offers, ({ link }) => link);
  const subnets = new Map(ofKinds(['Subnet']).map((subnet) => [standInFor({ ...subnet, target: SUBNET }), subnet]));
  const vpcOfSubnet = (id: string): string | undefined => {
    const subnet = subnets.get(id);
    return subnet && stringAt(specOf(subnet), 'vpcID');
  };
  return (object) => {
    // An instance only prefers its ACL and options to come first, so a later wave of theirs deadlocks nothing.
    const needs =
      object.kind in PROVIDER_KINDS && object.kind !== 'Instance'
        ? requiredBy(object.kind, specOf(object), vpcOfSubnet)
        : [];
    return needs.flatMap(({ link }) => providers.get(link)?.map((offer) => offer.object) ?? []);
  };
}

/** Other ACK controllers write references as we do. A Role that moves forward must take its Policy along. */
function referencesIn(value: unknown, field: string): { field: string; from: Fields }[] {
  if (Array.isArray(value)) return value.flatMap((item) => referencesIn(item, field));
  if (!isFields(value)) return [];
  if (/Refs?$/.test(field) && isFields(value.from)) return [{ field, from: value.from }];
  return Object.entries(value).flatMap(([key, inner]) => referencesIn(inner, key));
}

/** Their schemas are not known here, so the field's name picks among objects of one name; if it cannot, all count. */
function likelyTargets(field: string, named: RenderedObject[]): RenderedObject[] {
  const noun = field.replace(/Refs?$/, '').toLowerCase();
  const matching = named.filter(({ kind }) => noun.endsWith(kind.toLowerCase()) || kind.toLowerCase().endsWith(noun));
  return matching.length > 0 ? matching : named.filter((object) => !object.managed);
}

/** A role map has no selectors, so it applies to everything. A namespace's labels may be set elsewhere. */
function mayApply({ manifest: { spec } }: RenderedObject, object: RenderedObject): boolean {
  const namespaces = listAt(spec, 'namespaceSelector', 'names');
  const types = listAt(spec, 'resourceTypeSelector');
  const labels = Object.entries(fieldsAt(spec, 'resourceLabelSelector', 'matchLabels'));
  const isType = (type: unknown): boolean =>
    (['group', 'kind'] as const).every((key) => (stringAt(type, key) ?? object[key]) === object[key]);
  return (
    (namespaces.length === 0 || namespaces.includes(object.namespace)) &&
    (types.length === 0 || types.some(isType)) &&
    labels.every(([key, value]) => fieldsAt(object.manifest, 'metadata', 'labels')[key] === value)
  );
}
