import type { Outcome } from '../analysis/test-kind.ts';
import { FAMILIES, type Family } from '../cidr.ts';
import { contains, intersect, overlap, subtract, type Ranges } from '../traffic/ranges.ts';
import { describeEnds, describeStep, describeSteps } from './describe.ts';
import type { End } from './ends.ts';
import type { Network } from './network.ts';
import { passageOf, stepsOf, type Answer, type Path, type Sender } from './path.ts';
import { describeServices, type ClientPorts } from './ports.ts';
import { hasPublicWay, pathsBetween, type Question } from './walk.ts';

export interface Claim {
  from: End;
  to: End;
  services: Record<Family, Ranges>;
  family?: Family;
  clientPorts?: ClientPorts;
}

/** A path that bears on a claim, with the services for which it does. */
interface Evidence {
  question: Question;
  path: Path;
  services: Ranges;
}

/** Each pair of placements of which at least one is in a VPC. */
export function pairsOf({ from, to }: Pick<Claim, 'from' | 'to'>): Pick<Question, 'from' | 'to'>[] {
  return from.placements.flatMap((client) =>
    to.placements.filter((server) => client.subnet ?? server.subnet).map((server) => ({ from: client, to: server })),
  );
}

export function sharedFamilies({ from, to }: Pick<Question, 'from' | 'to'>, only?: Family): Family[] {
  return FAMILIES.filter(
    (family) => (only ?? family) === family && from.addresses[family].length > 0 && to.addresses[family].length > 0,
  );
}

/** By the server's private address, and by its public one if it has one. */
export function waysOf(question: Question): Question[] {
  return hasPublicWay(question) ? [question, { ...question, publicly: true }] : [question];
}

/** No placement can complete a TCP connection, or deliver a packet of another protocol, in any family. */
export function judgeUnreachable(network: Network, claim: Claim): Outcome {
  let [doubt, blocked]: (Evidence | undefined)[] = [];
  const questions = pairsOf(claim).flatMap((pair) =>
    sharedFamilies(pair, claim.family).flatMap((family) => waysOf({ ...pair, family })),
  );
  for (const question of questions) {
    const services = claim.services[question.family];
    for (const path of pathsBetween(network, question)) {
      const { sure, possible } = passageOf(path, 'attacker');
      if (overlap(sure, services))
        return outcome(claim, 'attacker', 'yes', { question, path, services: intersect(sure, services) });
      if (overlap(possible, services)) doubt ??= { question, path, services: intersect(possible, services) };
      blocked ??= { question, path, services };
    }
  }
  if (doubt) return outcome(claim, 'attacker', 'unknown', doubt);
  return blocked ? outcome(claim, 'attacker', 'no', blocked) : { result: 'pass', detail: noCommonFamily(claim) };
}

/** Every placement connects on every service, over IPv4 unless an end has only IPv6. */
export function judgeReachable(network: Network, claim: Claim): Outcome {
  let [doubt, open]: (Evidence | undefined)[] = [];
  for (const pair of pairsOf(claim)) {
    const [family] = sharedFamilies(pair, claim.family);
    if (!family) return { result: 'fail', detail: noCommonFamily(claim) };
    const ways = waysOf({ ...pair, family, clientPorts: claim.clientPorts }).map((question) =>
      weakestPath(network, question, claim.services[family]),
    );
    const best = (['yes', 'unknown', 'no'] as const).flatMap((answer) =>
      ways.filter((way) => way.answer === answer),
    )[0] as Weakest;
    if (best.answer === 'no') return outcome(claim, 'client', 'no', best);
    if (best.answer === 'unknown') doubt ??= best;
    open ??= best;
  }
  return outcome(claim, 'client', doubt ? 'unknown' : 'yes', (doubt ?? open) as Evidence);
}

type Weakest = Evidence & { answer: Answer };

function weakestPath(network: Network, question: Question, services: Ranges): Weakest {
  const paths = pathsBetween(network, question);
  let weakest: Weakest = { answer: 'yes', question, path: paths[0] as Path, services };
  for (const path of paths) {
    const { sure, possible } = passageOf(path, 'client');
    if (!contains(possible, services)) return { answer: 'no', question, path, services: subtract(services, possible) };
    if (!contains(sure, services)) weakest = { answer: 'unknown', question, path, services: subtract(services, sure) };
  }
  return weakest;
}

function noCommonFamily({ from, to, family }: Claim): string {
  return `${from.title} and ${to.title} ${family ? `do not both have ${family}` : 'have no address family in common'}`;
}

/** A claim about a client holds if it gets through, and one about an attacker if it does not. */
function outcome(claim: Claim, sender: Sender, answer: Answer, { question, path, services }: Evidence): Outcome {
  const holds = answer === (sender === 'client' ? 'yes' : 'no');
  const result = answer === 'unknown' ? answer : holds ? 'pass' : 'fail';
  const steps = stepsOf(path, services, sender);
  const { from, to, how } = describeEnds(claim, question, path);
  const verb = { yes: 'reaches', no: 'cannot reach', unknown: 'may reach' }[answer];
  const deciding = steps.filter(
    (step) => step.answer === answer && (answer !== 'yes' || (step.leg === 'request' && step.resource)),
  );
  const reasons = deciding.length > 0 ? `: ${describeSteps(deciding)}` : '';
  const detail = `${from} ${verb} ${to}${how} on ${describeServices(services)}${reasons}`;
  return { result, detail, trace: result === 'pass' ? undefined : steps.map(describeStep) };
}
