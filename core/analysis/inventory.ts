import type { ObjectName } from '../identity.ts';
import type { TaggedSpec } from '../kind.ts';
import type { Of } from '../schema/schema.ts';
import { groupedBy, type Fields } from '../values.ts';

/** An object of our kinds as analysis sees it. */
export interface Resource<Spec = TaggedSpec> extends ObjectName {
  /** What references to it resolve to: its AWS id where that is known, and otherwise a stand-in. */
  id: string;
  /** With its references resolved. Undefined for an object that only observes its resource. */
  readonly spec: Spec | undefined;
  /** Its name before Kustomize added a prefix or a suffix. */
  writtenName?: string;
  region?: string;
  /** The fields of `spec` that are left to others, and so may hold anything. */
  ignoredFields?: readonly string[];
  /** Where it is declared. */
  origin?: () => { file: string; line?: number };
}

/** What finds the resources of a kind, and gives the type of their specs. */
export interface KindOf<Spec> {
  name: string;
  spec?: Of<Spec>;
}

/** Listed so that a test can name one. Its settings are read from `ingressObjects`. */
export const INGRESS: KindOf<never> = { name: 'Ingress' };

/** All that goes to one cluster, at one revision. */
export class Inventory {
  /** The Ingresses and their classes, each with its namespace filled in. */
  readonly ingressObjects: readonly Fields[];
  /** It is what one source renders, so what it lacks may be declared in another. */
  readonly oneSource: boolean;
  readonly #byKind: Map<string, Resource[]>;
  readonly #byId: Map<string, Resource>;

  constructor(resources: readonly Resource[], rest: { ingressObjects?: readonly Fields[]; oneSource?: boolean } = {}) {
    this.ingressObjects = rest.ingressObjects ?? [];
    this.oneSource = rest.oneSource ?? false;
    this.#byKind = groupedBy(resources, ({ kind }) => kind);
    this.#byId = new Map(resources.map((resource) => [resource.id, resource]));
  }

  ofKind<Spec>(kind: KindOf<Spec>): readonly Resource<Spec>[] {
    return (this.#byKind.get(kind.name) ?? []) as Resource<Spec>[];
  }

  has(id: string): boolean {
    return this.#byId.has(id);
  }

  /** By the value of a resolved reference, an id, or an ARN that ends in the id. */
  find<Spec>(kind: KindOf<Spec>, id = ''): Resource<Spec> | undefined {
    const resource = this.#byId.get(id.startsWith('arn:') ? id.slice(id.lastIndexOf('/') + 1) : id);
    return resource?.kind === kind.name ? (resource as Resource<Spec>) : undefined;
  }

  /** An id or a stand-in as a reader knows it, such as `Subnet prod/private-a`. */
  label(id: string): string {
    const resource = this.#byId.get(id);
    return resource ? titleOf(resource) : id.replace(/^<(.*)>$/, '$1');
  }
}

export function titleOf({ kind, namespace, name }: ObjectName): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

/** Such as `acl.yaml:12`. */
export function placeOf({ origin }: Pick<Resource, 'origin'>): string | undefined {
  const { file, line } = origin?.() ?? {};
  return line === undefined ? file : `${file}:${line}`;
}
