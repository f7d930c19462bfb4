import { displayName } from '../identity.ts';
import type { Live } from '../kind.ts';
import type { Block } from '../plan/plan.ts';
import { compareText, valueAt } from '../values.ts';
import { attachingOf, listedBy, otherListers, withListed, type Attaching } from './attachments.ts';
import type { Consent } from './consent.ts';
import type { Peer, Peers } from './peers.ts';

/** What only AWS knows of a subnet, a VPC or a load balancer. Each answer may cost the controller a read. */
export interface Usage {
  /** The ACL or options that it has, unless those are the ones that AWS gave it. */
  customAttachmentOf(kind: string, id: string): string | undefined;
  /** Whether it is known to hold no network interface. */
  isEmpty(kind: string, id: string): boolean;
}

export interface Circumstances {
  usage: Usage;
  consent: Consent;
  /** This spec has converged before, so what differs now was changed in AWS. */
  isDrift: boolean;
  /** The resource existed before its object, and has never converged under it. */
  isNewlyAdopted: boolean;
  /** It is a VPC's default ACL, which has every subnet that no other has. */
  isFallback: boolean;
  /** It is a table whose planner can send nothing of the whole spec. */
  isStuckTable?: boolean;
}

export function isFallback(live: Live | undefined): boolean {
  return (live?.raw as { IsDefault?: boolean } | undefined)?.IsDefault === true;
}

export interface Restraint {
  /** What the object may reach now. It is the wanted spec itself when nothing is held back. */
  spec: object | undefined;
  blocks: Block[];
}

/** Settles who has each subnet, VPC and load balancer that the object lists or has. */
export function settleClaims(self: Peer, peers: Peers, circumstances: Circumstances): Restraint {
  const { kind } = self.name;
  const attaching = attachingOf(kind);
  if (!attaching) return keepStrangersTable(self, peers, circumstances);
  const [has, wants] = [listedBy(kind, self.live), listedBy(kind, self.wanted)];
  // A web ACL with no list leaves its resources alone, but still guards one until another ACL has taken it.
  const hasNoList = kind === 'WebACL' && self.wanted !== undefined && !valueAt(self.wanted, attaching.field);
  const isLeftAlone = (id: string): boolean =>
    circumstances.isFallback || (hasNoList && otherListers(self, id, peers).length === 0);
  const refused = wants
    .filter((id) => !has.includes(id))
    .map((id) => ({ id, block: refusedTake(self, id, peers, circumstances) }))
    .filter(({ block }) => block);
  const kept = has
    .filter((id) => !wants.includes(id) && !isLeftAlone(id))
    .flatMap((id) => heldRelease(self, id, peers, circumstances));
  if (refused.length + kept.length === 0) return { spec: self.wanted, blocks: [] };
  const ids = [...wants.filter((id) => !refused.some((one) => one.id === id)), ...kept.map(({ id }) => id)];
  return {
    spec: withListed(kind, self.wanted ?? (self.live as object), ids),
    blocks: [...refused, ...kept].flatMap(({ block }) => block ?? []),
  };
}

function refusedTake(
  self: Peer,
  id: string,
  peers: Peers,
  { usage, consent, isDrift }: Circumstances,
): Block | undefined {
  const { kind } = self.name;
  const present = usage.customAttachmentOf(kind, id);
  const rivals = otherListers(self, id, peers);
  // A rival that has converged has the resource, even if a read does not show that yet.
  const first =
    rivals.find((rival) => rival.id === present || !rival.isPending) ?? rivals.find((rival) => isOlder(rival, self));
  if (first) {
    const message = `${id} is in the care of ${displayName(first.name)}, which lists it too. Take it off one of the two.`;
    return { reason: 'OwnedByAnother', message, waitsFor: [first.name] };
  }
  if (!present || present === self.id || peers.find(kind, present) || isDrift || consent.isGiven('seizure'))
    return undefined;
  return seizureBlock(id, present, consent);
}

function isOlder(a: Peer, b: Peer): boolean {
  return (
    (compareText(a.createdAt ?? '', b.createdAt ?? '') || compareText(displayName(a.name), displayName(b.name))) < 0
  );
}

function seizureBlock(id: string, present: string, consent: Consent): Block {
  const message = `${id} would be taken from ${present}, which no object here manages. ${consent.howToGive('seizure')}`;
  return { reason: 'DisruptionNotAllowed', message };
}

/** The resource stays attached if there is a result. Without a block, that is no reason to be unsynced. */
function heldRelease(
  self: Peer,
  id: string,
  peers: Peers,
  { usage, consent }: Circumstances,
): { id: string; block?: Block }[] {
  const { kind } = self.name;
  const { listedKind, without } = attachingOf(kind) as Attaching;
  if (consent.isGiven('release')) return [];
  const otherwise = `Otherwise it ${without}. ${consent.howToGive('release')}`;
  const [taker] = otherListers(self, id, peers);
  if (taker) {
    const message = `Keeping ${id} until ${displayName(taker.name)} has taken it over; see its conditions. ${otherwise}`;
    return [{ id, block: { reason: 'AwaitingTakeover', message, waitsFor: [taker.name] } }];
  }
  if (listedKind && usage.isEmpty(listedKind, id)) return [];
  const listed = listedKind ? peers.find(listedKind, id) : undefined;
  if (!listed || listed.wanted) {
    const message = `Keeping ${id} until another ${kind} lists it${listedKind ? ', or it is empty' : ''}. ${otherwise}`;
    return [{ id, block: { reason: 'AwaitingTakeover', message } }];
  }
  // Its own deletion ends the attachment. An edit cannot wait for that, since Argo CD prunes only after it.
  if (self.wanted) return [{ id }];
  const message = `Keeping ${id} until ${displayName(listed.name)} is empty or gone; see its conditions. ${otherwise}`;
  return [{ id, block: { reason: 'InUse', message, waitsFor: [listed.name] } }];
}

/** A subnet or gateway names its own table, so only an adopted one can have a table that a stranger chose. */
function keepStrangersTable(self: Peer, peers: Peers, { isNewlyAdopted, consent }: Circumstances): Restraint {
  const { live, wanted } = self as Peer<{ routeTables?: string[] }>;
  const present = live?.routeTables?.[0];
  const isSeizure = isNewlyAdopted && wanted && present && present !== wanted.routeTables?.[0];
  if (!isSeizure || peers.find('RouteTable', present) || consent.isGiven('seizure'))
    return { spec: wanted, blocks: [] };
  return { spec: { ...wanted, routeTables: [present] }, blocks: [seizureBlock(self.id, present, consent)] };
}
