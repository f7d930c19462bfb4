import type { Resource } from '../analysis/inventory.ts';
import { describeEntry, regionOf } from '../ec2/routing/network-acl/traffic.ts';
import { inRuleOrder, type AclEntry } from '../ec2/routing/network-acl/schema.ts';
import type { Direction } from '../ec2/security-group/entries.ts';
import { remembered } from '../remembered.ts';
import { packetsOf, subtractPackets, unitePackets, type Packets, type Region } from '../traffic/packets.ts';
import {
  contains,
  intersect,
  overlap,
  partition,
  sameRanges,
  subtract,
  union,
  type Ranges,
} from '../traffic/ranges.ts';
import { ALL_SERVICES } from '../traffic/services.ts';
import { listed } from '../values.ts';
import type { Hop } from './path.ts';
import { describeAnyOf } from './ports.ts';

/** Rules that match by address. A subnet's addresses come here for many paths, so the answers are kept. */
export class AddressRules<Rule extends Region> {
  readonly rules: readonly Rule[];
  readonly #parts = new WeakMap<Ranges, Ranges[]>();
  readonly #matches = new WeakMap<Ranges, Rule[]>();

  constructor(rules: readonly Rule[]) {
    this.rules = rules;
  }

  /** The parts of some addresses that the rules cannot tell apart. */
  cut(addresses: Ranges): Ranges[] {
    return remembered(this.#parts, addresses, () =>
      partition(
        addresses,
        this.rules.map((rule) => rule.addresses),
      ),
    );
  }

  /** The rules for one such part, in order. */
  matching(part: Ranges): Rule[] {
    return remembered(this.#matches, part, () => this.rules.filter((rule) => contains(rule.addresses, part)));
  }
}

interface AclRule extends Region {
  entry: AclEntry;
}

/** One direction of a network ACL. */
export class AclFilter extends AddressRules<AclRule> {
  readonly #direction: Direction;
  readonly #owner: { title: string; resource?: Resource<unknown> };
  readonly #hops = new WeakMap<Ranges, Hop>();

  constructor(
    entries: readonly AclEntry[],
    direction: Direction,
    owner: { title: string; resource?: Resource<unknown> },
  ) {
    const own = entries.filter(({ egress = false }) => egress === (direction === 'egress'));
    super(inRuleOrder(own).map((entry) => ({ entry, ...regionOf(entry) })));
    this.#direction = direction;
    this.#owner = owner;
  }

  /** All that it lets through. */
  get allowed(): Packets {
    return this.rules.reduceRight<Packets>(
      (later, rule) =>
        rule.entry.ruleAction === 'allow'
          ? unitePackets([later, packetsOf(rule)])
          : subtractPackets(later, packetsOf(rule)),
      [],
    );
  }

  hopFor(part: Ranges): Hop {
    return remembered(this.#hops, part, () => {
      let undecided = ALL_SERVICES;
      const decisions = this.matching(part).map(({ entry, services }) => {
        const decided = intersect(services, undecided);
        undecided = subtract(undecided, services);
        return { entry, decided };
      });
      const allowed = union(decisions.flatMap(({ entry, decided }) => (entry.ruleAction === 'allow' ? decided : [])));
      const sure = sameRanges(allowed, ALL_SERVICES) ? ALL_SERVICES : allowed;
      const { title, resource } = this.#owner;
      return {
        check: 'acl',
        sure,
        possible: sure,
        explain: (services) => {
          if (!resource) return { text: `${title} is taken to allow all ${this.#direction}` };
          const entries = decisions
            .filter(({ decided }) => overlap(decided, services))
            .map(({ entry }) => describeEntry(entry));
          const unmatched = intersect(undecided, services);
          const rest = unmatched.length > 0 ? [`no ${this.#direction} entry allows ${describeAnyOf(unmatched)}`] : [];
          return { text: `${title}: ${listed([...entries, ...rest], 3)}`, resource };
        },
      };
    });
  }
}

/** The hop for an address that lies in one of several parts, where the manifests do not say which. */
export function eitherOf(hops: readonly Hop[], what: string): Hop {
  const first = hops[0] as Hop;
  if (hops.length === 1) return first;
  const sure = hops.map((hop) => hop.sure).reduce(intersect);
  const possible = union(hops.flatMap((hop) => hop.possible));
  return {
    check: first.check,
    sure,
    possible,
    explain(services) {
      if (contains(sure, services) || !overlap(possible, services)) return first.explain(services);
      const reason = (hops.find((hop) => overlap(hop.possible, services)) ?? first).explain(services);
      return { ...reason, text: `${reason.text}, but ${what} is not known` };
    },
  };
}
