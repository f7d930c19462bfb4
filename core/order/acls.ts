import { inRuleOrder, type NetworkAclSpec } from '../ec2/routing/network-acl/schema.ts';
import { DEFAULT_ENTRIES, regionOf } from '../ec2/routing/network-acl/traffic.ts';
import { intersectPackets, packetsOf, subtractPackets, unitePackets, type Packets } from '../traffic/packets.ts';
import { listedBy, movesOf, otherListers } from './attachments.ts';
import { guardOf, type Concern, type Harm } from './concern.ts';
import { perObject } from '../values.ts';
import type { Guard, Peer, Peers, View } from './peers.ts';

/** What the entries allow in, and what they allow out. */
const allowedBy = perObject(({ entries = [] }: NetworkAclSpec) =>
  [false, true].map((outbound) =>
    inRuleOrder(entries.filter(({ egress = false }) => egress === outbound)).reduceRight((later: Packets, entry) => {
      const matched = packetsOf(regionOf(entry));
      return entry.ruleAction === 'allow' ? unitePackets([later, matched]) : subtractPackets(later, matched);
    }, []),
  ),
);

const DEFAULT_ACL: NetworkAclSpec = { entries: [...DEFAULT_ENTRIES] };

/** A subnet that no other ACL lists goes to the default one, and keeps its traffic for as long as that is held back. */
function releasesOf(self: Peer<NetworkAclSpec>, peers: Peers): ((view: View) => NetworkAclSpec | undefined)[] {
  const lists = (spec: object | undefined, id: string): boolean => listedBy('NetworkACL', spec).includes(id);
  const isPruned = (id: string): boolean => peers.find('Subnet', id)?.letsGo === true;
  return listedBy('NetworkACL', self.live)
    .filter((id) => !lists(self.wanted, id) && otherListers(self, id, peers).length === 0 && !isPruned(id))
    .map((id) => (view) => (lists(view(self), id) ? view(self) : DEFAULT_ACL));
}

/** A subnet that moves between two ACLs is judged by the old one until the swap, and by the new one from then on. */
export function aclsGuard(self: Peer, peers: Peers): Guard {
  const moves = [...movesOf<NetworkAclSpec>(self, peers), ...releasesOf(self as Peer<NetworkAclSpec>, peers)];
  if (moves.length === 0) return () => [];
  return guardOf(self, peers, [...moves, (view: View) => view(self as Peer<NetworkAclSpec>)].map(concernOf));
}

function concernOf(aclIn: (view: View) => NetworkAclSpec | undefined): Concern {
  return (views): Harm => {
    const isHarmed = (direction: number): boolean => {
      const allowed = (view: View): Packets => allowedBy(aclIn(view) ?? {})[direction] as Packets;
      const [now, end, before, after] = [
        allowed(views.now),
        allowed(views.end),
        allowed(views.before),
        allowed(views.after),
      ];
      const dropped = subtractPackets(intersectPackets(intersectPackets(now, end), before), after);
      return dropped.length > 0 || subtractPackets(after, unitePackets([now, end, before])).length > 0;
    };
    return [0, 1].some(isHarmed) ? 'gap' : undefined;
  };
}
