import type { Kind } from '../../core/kind.ts';
import { addressIn, RULE_GROUP, WEB_ACL, type Address } from '../../core/wafv2/fields.ts';
import type { RawResource, WafSpec } from '../../core/wafv2/resource.ts';
import type { Adapter, Dependent, Locator, ReadRequest } from '../adapter.ts';
import { tolerate } from '../errors.ts';
import type { Gateway } from '../gateway.ts';
import { listTags } from './calls.ts';
import { Inventory } from './inventory.ts';

/** Reads what a kind has besides its description and tags. No lock token shows a change in that, so every sweep asks. */
type ReadMore<Spec, Raw> = (aws: Gateway, raw: Raw, request: ReadRequest<Spec>) => Promise<Partial<Raw>>;

/** The four kinds are read in the same way. */
export function wafAdapter<Spec extends WafSpec, Raw extends RawResource>(
  kind: Kind<Spec, Raw>,
  readMore?: ReadMore<Spec, Raw>,
): Adapter<Spec, Raw> & Required<Pick<Adapter<Spec, Raw>, 'perform'>> {
  const inventory = (aws: Gateway): Inventory => Inventory.of(aws, kind.name);
  const list = (aws: Gateway): Promise<Raw[]> => inventory(aws).list() as Promise<Raw[]>;
  const hasNameOf = (spec: Spec | undefined, raw: Raw): boolean => raw.Name === spec?.name && raw.Scope === spec.scope;

  return {
    kind,
    idOf: (raw) => raw.Id,
    list,

    async get(aws, locator) {
      const address = addressOf(locator);
      const found = address && (await inventory(aws).describe(address));
      // The id alone is no address, and a wrong name beside it must not make the resource seem gone.
      return (found ?? (await list(aws)).find(({ Id }) => Id === locator.id)) as Raw | undefined;
    },

    async search(aws, owner, spec) {
      const all = await list(aws);
      const owners = await Promise.all(
        all.map(async (raw) => (hasNameOf(spec, raw) ? owner : inventory(aws).ownerOf(raw))),
      );
      return all.filter((_, index) => owners[index] === owner);
    },

    rivals: async (aws, spec) => (await list(aws)).filter((raw) => hasNameOf(spec, raw)),

    async complete(aws, given, request) {
      const unchanged = request.depth === 'sweep' ? inventory(aws).unchanged(given) : undefined;
      if (unchanged) return { ...(unchanged as Raw), ...(await readMore?.(aws, unchanged as Raw, request)) };
      const raw = given.described ? given : ((await inventory(aws).describe(given)) as Raw | undefined);
      const TagList = raw && (await listTags(aws, raw.ARN).catch(tolerate('not-found')));
      if (!raw || !TagList) return undefined;
      const whole = { ...raw, TagList, ...(await readMore?.(aws, raw, request)) };
      inventory(aws).noteFullRead(whole);
      return whole;
    },

    // Finding them means reading every ACL and group, so that waits until AWS has said that there are some.
    dependents: async (aws, { id, arn = '' }, { thorough } = {}) =>
      thorough || inventory(aws).isInUse(id) ? referrersOf(aws, arn) : [],

    perform: (aws, step, beforeSend) => inventory(aws).write(step, () => aws.write(step, beforeSend)),
  };
}

/** Never from the spec: after an edit of its name or scope, that would describe another resource. */
function addressOf({ id, arn, adoptionFields: { name, scope } = {} }: Locator): Address | undefined {
  if (arn) return addressIn(arn);
  return name && (scope === 'REGIONAL' || scope === 'CLOUDFRONT') ? { Name: name, Scope: scope, Id: id } : undefined;
}

async function referrersOf(aws: Gateway, arn: string): Promise<Dependent[]> {
  const dependents: Dependent[] = [];
  for (const { kind } of [WEB_ACL, RULE_GROUP]) {
    const inventory = Inventory.of(aws, kind);
    for (const summary of await inventory.list()) {
      const { Rules = [] } = ((await inventory.describeListed(summary)) ?? {}) as { Rules?: { Name: string }[] };
      const rule = Rules.find((candidate) => JSON.stringify(candidate).includes(`"${arn}"`));
      if (rule) dependents.push({ id: summary.Id, description: `rule ${rule.Name} of ${kind} ${summary.Name}` });
    }
  }
  return dependents;
}
