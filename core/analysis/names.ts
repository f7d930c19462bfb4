import { likelyMeant } from '../problems.ts';
import { groupedBy, listed, show } from '../values.ts';
import type { Inventory, KindOf, Resource } from './inventory.ts';

/** The object in which a name is written. Without one, a bare name may be in any namespace. */
export type Author = Pick<Resource, 'namespace' | 'name' | 'writtenName'>;

export type Lookup<Spec> =
  { found: Resource<Spec> } | { found?: undefined; message: string; fix: string; ambiguous: boolean };

/** Finds objects by the names that people write: `name` or `namespace/name`, with or without Kustomize's affixes. */
export class Names {
  readonly inventory: Inventory;
  readonly #byKind = new Map<string, Map<string, { resource: Resource<unknown> }[]>>();

  constructor(inventory: Inventory) {
    this.inventory = inventory;
  }

  find<Spec>(kind: KindOf<Spec>, text: string, author?: Author): Lookup<Spec> {
    const slash = text.indexOf('/');
    const [namespace, name] = slash < 0 ? [author?.namespace, text] : [text.slice(0, slash), text.slice(slash + 1)];
    const candidates = this.#called(kind, name).filter((one) => (namespace ?? one.namespace) === one.namespace);
    // A base that is used twice gives two objects one written name. A test means the one that was renamed like itself.
    const renamed = author?.writtenName ? author.name.replace(author.writtenName, () => name) : name;
    const [found, ...others] =
      [renamed, name]
        .map((wanted) => candidates.filter((one) => one.name === wanted))
        .find((matches) => matches.length > 0) ?? candidates;
    if (found && others.length === 0) return { found };
    const fullName = (one: Resource<Spec>): string => `${one.namespace}/${one.name}`;
    if (found) {
      const fix = `write one of ${listed([found, ...others].map(fullName))}`;
      return { message: `${show(text)} names more than one ${kind.name}`, fix, ambiguous: true };
    }
    const all = this.inventory.ofKind(kind);
    const known = all.map((one) =>
      slash < 0 && (namespace ?? one.namespace) === one.namespace ? one.name : fullName(one),
    );
    const elsewhere = this.#called(kind, name)[0];
    const meant = elsewhere ? fullName(elsewhere) : likelyMeant(text, known);
    const choices = known.length > 0 ? `use one of ${listed(known)}` : 'include the source that declares it';
    return {
      message: `no ${kind.name} is named ${show(text)}`,
      fix: meant ? `did you mean ${meant}?` : choices,
      ambiguous: false,
    };
  }

  #called<Spec>(kind: KindOf<Spec>, name: string): Resource<Spec>[] {
    let index = this.#byKind.get(kind.name);
    if (!index) {
      const spellings = this.inventory
        .ofKind(kind)
        .flatMap((resource) =>
          [...new Set([resource.name, resource.writtenName ?? resource.name])].map((key) => ({ key, resource })),
        );
      index = groupedBy(spellings, ({ key }) => key);
      this.#byKind.set(kind.name, index);
    }
    return (index.get(name) ?? []).map(({ resource }) => resource as Resource<Spec>);
  }
}
