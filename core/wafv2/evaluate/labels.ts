import { ALWAYS, and, fact, NEVER, opaque, or, type Condition, type Forwarded, type LabelKey } from './conditions.ts';

/** A web ACL or a rule group, as the prefix of its labels names it: `webacl:NAME` or `rulegroup:NAME`. */
export type Context = string;

/** Something that labels the requests that meet `when`. */
export type Labeller = { when: Condition; rule: string } & (
  | { type: 'rule'; context: Context; names: string[] }
  | { type: 'geo'; from?: Forwarded }
  /** A prefix of `awswaf:ACCOUNT:` stands for any account. */
  | { type: 'group'; prefixes: string[]; group: string; cutShort?: string }
);

/** The rules that run before a rule group, in a web ACL that is not in the manifests. */
export const UNSEEN_RULES: Labeller = { type: 'group', rule: '', when: ALWAYS, prefixes: ['awswaf:'], group: 'unseen' };

/** Whether a label, without its prefix, ends in the key's components or has them among its namespaces. */
function matchesLocally({ scope, name }: LabelKey, label: string): boolean {
  return scope === 'LABEL' ? `:${label}`.endsWith(`:${name}`) : `:${label}`.includes(`:${asNamespace(name)}`);
}

export function matchesInFull({ scope, name }: LabelKey, label: string): boolean {
  return scope === 'LABEL' ? label === name : label.startsWith(asNamespace(name));
}

function asNamespace(name: string): string {
  return name.endsWith(':') ? name : `${name}:`;
}

function mayStartWith({ scope, name }: LabelKey, prefix: string): boolean {
  return name.startsWith(prefix) || (scope === 'NAMESPACE' && prefix.startsWith(asNamespace(name)));
}

/** Manifests do not say which account they go to, so a key's account is taken to be theirs. */
function inAnyAccount(key: LabelKey): LabelKey {
  return { ...key, name: key.name.replace(/^awswaf:\d{12}:/, 'awswaf:ACCOUNT:') };
}

/** When a labeller adds a label that `key`, read in `context`, matches. */
export function addsLabel(labeller: Labeller, key: LabelKey, context: Context): Condition {
  const isPrefixed = key.name.startsWith('awswaf:');
  if (labeller.type === 'rule') {
    const matches = (name: string): boolean =>
      isPrefixed
        ? matchesInFull(inAnyAccount(key), `awswaf:ACCOUNT:${labeller.context}:${name}`)
        : labeller.context === context && matchesLocally(key, name);
    return labeller.names.some(matches) ? labeller.when : NEVER;
  }
  if (!isPrefixed) return NEVER;
  if (labeller.type === 'geo') return and(labeller.when, geoLabel(key, labeller.from));
  const { prefixes, group, cutShort, when } = labeller;
  return prefixes.some((prefix) => mayStartWith(inAnyAccount(key), prefix))
    ? and(when, fact({ type: 'label', label: key, group, cutShort }))
    : NEVER;
}

function geoLabel(key: LabelKey, from: Forwarded | undefined): Condition {
  const prefix = `awswaf:${from ? 'forwardedip' : 'clientip'}:geo:`;
  if (!mayStartWith(key, prefix)) return NEVER;
  if (key.scope === 'NAMESPACE') {
    return ['country', 'region'].some((level) => matchesInFull(key, `${prefix}${level}:`)) ? ALWAYS : NEVER;
  }
  const [, country, region] =
    /^(?:country:([A-Z]{2})|region:([A-Z]{2})-\w+)$/.exec(key.name.slice(prefix.length)) ?? [];
  const code = country ?? region;
  if (!code) return NEVER;
  const inCountry = fact({ type: 'country', from, codes: [code] });
  return country ? inCountry : and(inCountry, fact({ type: 'label', label: key }));
}

/** Whether the request has a label, given all that ran before the rule that asks. */
export function hasLabel(key: LabelKey, context: Context, earlier: readonly Labeller[]): Condition {
  return or(...earlier.map((labeller) => addsLabel(labeller, key, context)));
}

/** A geo statement inside an and or an or labels the request only if WAF gets to it. */
export function mayBeSkipped(statement: unknown): Condition {
  return opaque('AWS does not define whether a nested geo statement always adds its labels', statement);
}
