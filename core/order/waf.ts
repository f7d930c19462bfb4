import { addressesOf, ALL_ADDRESSES } from '../traffic/addresses.ts';
import { overlap, partition, union } from '../traffic/ranges.ts';
import type { IpSetSpec } from '../wafv2/ip-set.ts';
import type { RulesSpec } from '../wafv2/rules.ts';
import { movesOf } from './attachments.ts';
import { guardOf, type Concern, type Harm, type Views } from './concern.ts';
import { Formulas, NEVER, TooIntricate, type Formula } from './formula.ts';
import { perObject } from '../values.ts';
import { othersPending, type Guard, type Peer, type Peers, type View } from './peers.ts';
import { allowedBy } from './waf-verdict.ts';

export const WAF_KINDS = ['WebACL', 'RuleGroup', 'IPSet', 'RegexPatternSet'];

type AclIn = (view: View) => RulesSpec | undefined;

export const addressesInSet = perObject(({ addresses }: IpSetSpec) =>
  union(addresses.flatMap((one) => addressesOf([one]))),
);

/** A request that a web ACL allows, or blocks, both now and in the end must fare so while its sets and groups change. */
export function wafGuard(self: Peer, peers: Peers): Guard {
  if (!othersPending(self, WAF_KINDS, peers)) return () => [];
  const acls = self.name.kind === 'WebACL' ? [self as Peer<RulesSpec>] : peers.ofKind<RulesSpec>('WebACL');
  const users = acls.flatMap((acl): AclIn[] => [
    // An ACL may protect resources that no spec lists, so each counts as a user of itself.
    ...(acl.wanted && acl.live ? [(view: View) => view(acl)] : []),
    ...(acl.isPending ? movesOf<RulesSpec>(acl, peers) : []),
  ]);
  return guardOf(
    self,
    peers,
    users.map((aclIn) => concernOf(aclIn, peers)),
    (other) => self.name.kind !== 'WebACL' && other.name.kind === 'WebACL',
  );
}

function concernOf(aclIn: AclIn, peers: Peers): Concern {
  return (views) => {
    try {
      return harmOf(aclIn, views, peers);
    } catch (error) {
      if (error instanceof TooIntricate) return 'gap';
      throw error;
    }
  };
}

function harmOf(aclIn: AclIn, views: Views, peers: Peers): Harm {
  const formulas = new Formulas();
  const verdicts = (holdsClient: (set: IpSetSpec) => boolean): Formula[] =>
    [views.now, views.end, views.before, views.after].map((view) =>
      allowedBy(aclIn(view), { formulas, view, peers, holdsClient }),
    );
  const sets = new Set<IpSetSpec>();
  verdicts((set) => !sets.add(set));
  // The clients that no version of any set tells apart are judged together.
  const isHarmed = partition(ALL_ADDRESSES, Array.from(sets, addressesInSet)).some((clients) => {
    const allowed = verdicts((set) => overlap(clients, addressesInSet(set)));
    const flips = (holds: Formula[]): boolean =>
      formulas.all([...holds.slice(0, 3), formulas.not(holds[3] as Formula)]) !== NEVER;
    return flips(allowed) || flips(allowed.map((formula) => formulas.not(formula)));
  });
  return isHarmed ? 'gap' : undefined;
}
