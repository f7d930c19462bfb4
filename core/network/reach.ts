import { placeOf } from '../analysis/inventory.ts';
import { intersect, subtract, type Ranges } from '../traffic/ranges.ts';
import { compact, groupedBy } from '../values.ts';
import type { Family } from '../cidr.ts';
import { describeEnds } from './describe.ts';
import { pairsOf, sharedFamilies, waysOf, type Claim } from './judge.ts';
import type { Network } from './network.ts';
import { passageOf, stepsOf, type Path, type Step } from './path.ts';
import { describeServices } from './ports.ts';
import { pathsBetween, type Question } from './walk.ts';

/** The paths that have the same hops, as `ackord reach --format json` prints them. */
export interface Reach {
  /** Each pair of places that takes this way. */
  between: { from: string; to: string }[];
  family: Family;
  byPublicAddress: boolean;
  /** What any ordinary client can use. */
  reachable?: string;
  /** What depends on a fact that the manifests lack. */
  unknown?: string;
  /** What no ordinary client can use, but a sender may get through by choosing its port or needing no reply. */
  partly?: string;
  /** The ports that the hops are shown for. */
  shown: string;
  hops: (Pick<Step, 'leg' | 'answer' | 'text'> & { place?: string })[];
}

/** With `everyPort`, the hops are shown for all that was asked, and not only for the ports that get furthest. */
export function explainReach(network: Network, claim: Claim, everyPort: boolean): Reach[] {
  const questions = pairsOf(claim).flatMap((pair) =>
    sharedFamilies(pair, claim.family).flatMap((family) => waysOf({ ...pair, family, clientPorts: claim.clientPorts })),
  );
  const reaches = questions.flatMap((question) =>
    pathsBetween(network, question).map((path) => reachOf(claim, question, path, everyPort)),
  );
  const alike = groupedBy(reaches, (reach) => JSON.stringify({ ...reach, between: undefined }));
  return Array.from(alike.values(), (same) => ({
    ...(same[0] as Reach),
    between: same.flatMap(({ between }) => between),
  }));
}

function reachOf(claim: Claim, question: Question, path: Path, everyPort: boolean): Reach {
  const asked = claim.services[path.family];
  const { sure, possible } = passageOf(path, 'client');
  const describe = (services: Ranges): string | undefined => {
    const part = intersect(services, asked);
    return part.length > 0 ? describeServices(part) : undefined;
  };
  const shown = everyPort ? asked : furthest(path, asked, possible);
  const { from, to } = describeEnds(claim, question, path);
  return compact({
    between: [{ from, to }],
    family: path.family,
    byPublicAddress: question.publicly ?? false,
    reachable: describe(sure),
    unknown: describe(subtract(possible, sure)),
    partly: describe(subtract(passageOf(path, 'attacker').possible, possible)),
    shown: describeServices(shown),
    hops: stepsOf(path, shown, 'client').map(({ leg, answer, text, resource }) =>
      compact({ leg, answer, text, place: resource && placeOf(resource) }),
    ),
  });
}

/** The services that get through, or else those that the ends mean to allow, which makes the blockers stand out. */
function furthest({ request }: Path, asked: Ranges, possible: Ranges): Ranges {
  const ofEnds = request.filter(({ check }) => check === 'group' || check === 'host').reverse();
  return [possible, ...[...ofEnds, ...request].map((hop) => hop.possible)].reduce((left, passing) => {
    const narrower = intersect(left, passing);
    return narrower.length > 0 ? narrower : left;
  }, asked);
}
