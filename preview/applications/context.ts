import { asSet, groupedBy, sameValue, valueAt } from '../../core/values.ts';
import { identityOf, type RenderedObject } from '../../plugin/objects.ts';
import { isTest } from '../../plugin/tests/recognize.ts';
import { keyOfTarget } from '../pairs.ts';
import type { Member, Renders, SideRender } from './side-render.ts';

// An unchanged source cannot change AWS, but it can bear on one that does: it may declare what that one refers to, use
// what that one edits, or share its VPC. Rendering only those keeps one change among many Applications cheap. Their
// text tells which they are, and every doubt counts as a yes.

/** These matter only to what refers to them. Any other kind shapes its whole VPC. */
const SELF_CONTAINED = /^(SecurityGroup|ManagedPrefixList|WebACL|RuleGroup|IPSet|RegexPatternSet|Ingress|FlowLog)$/;
const SHAPES_NETWORK = /\bkind"?: *["']?(?:\{\{|VPC|Subnet|RouteTable|NetworkACL|\w*Gateway|Instance)/;
const CONCERNS_ALL = /\b(?:NetworkTest|WebACLTest|IAMRoleSelector)\b|\backord\/v1/;
const LOAD_BALANCING = /^(Ingress|IngressClass|IngressClassParams|ManagedPrefixList)$/;
const MAKES_NAMES = /\{\{|\$\(|\breplacements:|name-?(?:prefix|suffix)/i;
/** A namespace that a template puts together, and does not just take from a value. */
const MADE_NAMESPACE =
  /\bnamespace"?: *(?! |["']?\{\{-? *[$\w.]+ *(?:\| *quote *)?-?\}\}["']?\s*(?:[,}]|$))[^\n,}]*\{\{/m;

/** Renders the sources that the change touches, and those that bear on them. */
export async function renderAffected({ base, head }: Renders): Promise<void> {
  const byCluster = ({ members }: SideRender): Map<string, Member[]> => groupedBy(members, ({ unit }) => unit.cluster);
  const [old, next] = [byCluster(base), byCluster(head)];
  const clusters = asSet([...old.keys(), ...next.keys()]).map(async (cluster) => {
    const [earlier = [], later = []] = [old.get(cluster), next.get(cluster)];
    const [before, after] = await Promise.all([
      base.takeAll(earlier.filter((member) => !head.shares(member))),
      head.takeAll(later.filter((member) => !base.shares(member))),
    ]);
    const unchanged = later.filter((member) => base.shares(member) && member.source.contents.ours);
    if (unchanged.length > 0) await renderContext(head, unchanged, differing(before, after), [...before, ...after]);
  });
  await Promise.all(clusters);
}

function differing(before: RenderedObject[], after: RenderedObject[]): RenderedObject[] {
  const changedIn = (objects: RenderedObject[], others: RenderedObject[]): RenderedObject[] => {
    const manifests = new Map(others.map((other) => [identityOf(other), other.manifest]));
    return objects.filter(
      (object) => matters(object) && !sameValue(object.manifest, manifests.get(identityOf(object))),
    );
  };
  return [...changedIn(before, after), ...changedIn(after, before)];
}

function matters({ managed, kind, manifest }: RenderedObject): boolean {
  return !!managed || LOAD_BALANCING.test(kind) || /^(Namespace|IAMRoleSelector)$/.test(kind) || isTest(manifest);
}

async function renderContext(
  side: SideRender,
  unchanged: Member[],
  touched: RenderedObject[],
  known: RenderedObject[],
): Promise<void> {
  const concernsAll = [...touched, ...known].some(
    ({ manifest, kind }) => isTest(manifest) || kind === 'IAMRoleSelector',
  );
  if (touched.length === 0 && !concernsAll) return;
  if (concernsAll || unchanged.some(({ source }) => CONCERNS_ALL.test(source.contents.text))) {
    await side.takeAll(unchanged);
    return;
  }
  let left = unchanged.map((member) => new Candidate(member));
  for (let seen = known; ;) {
    const providers = providersFor(seen, left);
    const wanted = new Set(providers.length > 0 ? providers : left.filter(bearingOn(touched, seen)));
    if (wanted.size === 0) return;
    left = left.filter((candidate) => !wanted.has(candidate));
    seen = [...seen, ...(await side.takeAll(Array.from(wanted, ({ member }) => member)))];
  }
}

/** Those that may declare what is referred to and not yet found. The likeliest come first, and the rest if they do not. */
function providersFor(seen: RenderedObject[], candidates: Candidate[]): Candidate[] {
  const declared = new Set(seen.map(identityOf));
  const lacking = seen
    .flatMap(({ managed }) => managed?.references ?? [])
    .filter((use) => !declared.has(keyOfTarget(use)));
  return [...new Map(lacking.map((use) => [keyOfTarget(use), use])).values()].flatMap(({ target, namespace, name }) => {
    const possible = candidates.filter((one) => one.mayDeclare(target.kind) && one.mayName(namespace, [name]));
    const likely = possible.filter(({ member }) => member.unit.namespace === namespace);
    return likely.length > 0 ? likely : possible;
  });
}

function bearingOn(touched: RenderedObject[], seen: RenderedObject[]): (candidate: Candidate) => boolean {
  const reshapes = touched.some(({ kind }) => !SELF_CONTAINED.test(kind));
  const balances = touched.some(({ kind }) => LOAD_BALANCING.test(kind));
  const [near, far] = [cluesIn(touched), cluesIn(seen.filter(matters))];
  const awsNames = touched.flatMap(({ managed }) => [
    valueAt(managed?.spec, 'name'),
    ...Object.values(managed?.directives.adoptionFields ?? {}),
  ]);
  return (candidate) => {
    const { text } = candidate.member.source.contents;
    const isWide = reshapes || candidate.shapesNetwork;
    return (
      [...(isWide ? far : near).names].some(([namespace, names]) => candidate.mayName(namespace, names)) ||
      (candidate.mayDeclare('Namespace') && [...far.names.keys()].some((namespace) => candidate.mayName(namespace))) ||
      (isWide && far.ids.some((id) => candidate.words.has(id))) ||
      (balances && /\balb\b|elbv2/.test(text)) ||
      awsNames.some((name) => typeof name === 'string' && candidate.mentions(name))
    );
  };
}

/** How another source could name these objects, or the same networks: by namespace and name, or by id. */
function cluesIn(objects: RenderedObject[]): { names: Map<string, string[] | undefined>; ids: string[] } {
  const byNamespace = groupedBy(objects, ({ kind, name, namespace }) => (kind === 'Namespace' ? name : namespace));
  const namesOf = (same: RenderedObject[]): string[] | undefined =>
    same.some(({ kind }) => kind === 'Namespace') ? undefined : same.map(({ name }) => name);
  const ids = objects.flatMap(
    ({ manifest }) => JSON.stringify(manifest).match(/\b(?:vpc|subnet|tgw|pcx)-[\da-f]+/g) ?? [],
  );
  return {
    names: new Map(Array.from(byNamespace, ([namespace, same]) => [namespace, namesOf(same)])),
    ids: asSet(ids),
  };
}

class Candidate {
  readonly member: Member;
  readonly words: ReadonlySet<string>;
  readonly shapesNetwork: boolean;
  readonly #makesKinds: boolean;
  readonly #makesNames: boolean;
  readonly #makesNamespaces: boolean;

  constructor(member: Member) {
    const { text, unknown } = member.source.contents;
    this.member = member;
    this.words = new Set([...wordsIn(text), member.unit.namespace ?? 'default']);
    this.shapesNetwork = unknown || SHAPES_NETWORK.test(text);
    this.#makesKinds = unknown || /\bkind"?: *["']?\{\{/.test(text);
    this.#makesNames = unknown || MAKES_NAMES.test(text);
    this.#makesNamespaces = unknown || MADE_NAMESPACE.test(text);
  }

  mentions(name: string): boolean {
    return wordsIn(name).every((word) => this.words.has(word));
  }

  mayDeclare(kind: string): boolean {
    return (
      this.#makesKinds ||
      (kind === 'Namespace' ? /\bkind"?: *["']?Namespace/.test(this.member.source.contents.text) : this.words.has(kind))
    );
  }

  /** Without `names`, anything in the namespace counts. */
  mayName(namespace: string, names?: readonly string[]): boolean {
    if (!this.#makesNamespaces && !this.words.has(namespace)) return false;
    return this.#makesNames || !names || names.some((name) => this.mentions(name));
  }
}

function wordsIn(text: string): string[] {
  return text.match(/[\w-]+/g) ?? [];
}
