import { inRuleOrder, type NetworkAclSpec } from '../ec2/routing/network-acl/schema.ts';
import { regionOf } from '../ec2/routing/network-acl/traffic.ts';
import { intersectPackets, packetsOf, subtractPackets, unitePackets, type Packets } from '../traffic/packets.ts';
import { movesOf } from './attachments.ts';
import { guardOf, type Concern, type Harm } from './concern.ts';
import { perObject, type Guard, type Peer, type Peers, type View } from './peers.ts';

/** What the entries allow in, and what they allow out. */
const allowedBy = perObject(({ entries = [] }: NetworkAclSpec) =>
  [false, true].map((outbound) =>
    inRuleOrder(entries.filter(({ egress = false }) => egress === outbound)).reduceRight((later: Packets, entry) => {
      const matched = packetsOf(regionOf(entry));
      return entry.ruleAction === 'allow' ? unitePackets([later, matched]) : subtractPackets(later, matched);
    }, []),
  ),
);

/** A subnet that moves between two ACLs is judged by the old one until the swap, and by the new one from then on. */
export function aclsGuard(self: Peer, peers: Peers): Guard {
  const moves = movesOf<NetworkAclSpec>(self, peers);
  if (moves.length === 0) return () => [];
  return guardOf(self, peers, [...moves, (view: View) => view(self as Peer<NetworkAclSpec>)].map(concernOf));
}

function concernOf(aclIn: (view: View) => NetworkAclSpec | undefined): Concern {
  return (views): Harm => {
    const harms = [0, 1].map((direction): Harm => {
      const allowed = (view: View): Packets => allowedBy(aclIn(view) ?? {})[direction] as Packets;
      const [now, end, before, after] = [
        allowed(views.now),
        allowed(views.end),
        allowed(views.before),
        allowed(views.after),
      ];
      if (subtractPackets(intersectPackets(intersectPackets(now, end), before), after).length > 0) return 'gap';
      return subtractPackets(after, unitePackets([now, end, before])).length > 0 ? 'opening' : undefined;
    });
    return harms.includes('gap') ? 'gap' : harms.find(Boolean);
  };
}
