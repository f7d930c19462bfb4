import type { Problem as FieldProblem } from '../../core/problems.ts';
import { listed, show } from '../../core/values.ts';
import { annotate, annotationOf, annotationPath, ARGO, hookPhases } from '../annotations.ts';
import { problemIn, type RenderedObject } from '../objects.ts';
import type { Problem } from '../problems.ts';
import { isFilledPolicy } from '../workloads/policies.ts';
import { assignWaves, findDeadlocks, type Deadlock, type WaveNode } from './assign.ts';
import { grantsRole, isAckResource, isNamespace, needsAmong } from './needs.ts';

const WAVE_PATH = annotationPath(ARGO.wave);
const INTEGER = /^[-+]?\d{1,15}$/;

interface Node extends WaveNode {
  object: RenderedObject;
  needs: Node[];
}

type Tell = (object: RenderedObject, problem: Omit<FieldProblem, 'path'>) => void;

/**
 * Sets each object's wave, and reports those that would deadlock. With `derive`, our objects and what they need get a
 * wave annotation unless they have one.
 */
export function orderWaves(objects: readonly RenderedObject[], derive: boolean, problems: Problem[]): void {
  const tell: Tell = (object, problem) => problems.push(problemIn(object, { path: WAVE_PATH, ...problem }));
  for (const object of objects) {
    object.wave = writtenWave(object) ?? 0;
    const text = annotationOf(object.manifest, ARGO.wave);
    if (object.managed && text !== undefined && !INTEGER.test(text)) {
      tell(object, {
        severity: 'error',
        message: `${show(text)} is not a whole number`,
        fix: 'remove it to derive one',
      });
    }
  }

  const waves = assignWaves(buildGraph(objects, derive, tell));
  for (const [{ object, fixed }, wave] of waves) {
    if (fixed !== undefined) continue;
    object.wave = wave;
    annotate(object.manifest, ARGO.wave, String(wave));
  }
  for (const deadlock of findDeadlocks(waves)) {
    // Whether Argo CD waits for another controller's object depends on its health checks.
    const severity = derive && isHeldByUs(deadlock.node.object) ? 'error' : 'warning';
    tell(deadlock.node.object, { severity, ...describeDeadlock(deadlock) });
  }
  for (const [{ object, fixed, needs }, wave] of waves) {
    const cause = needs.find((target) => (target.fixed ?? -1) >= 0)?.object;
    if (fixed !== undefined || !cause) continue;
    const message = `is wave ${wave}, to join ${title(cause)}, so workloads in wave 0 do not wait for it`;
    tell(object, { severity: 'warning', message, fix: `remove the wave of ${title(cause)}` });
  }
}

/** Whether the object holds its wave until our controller has done its part. */
function isHeldByUs(object: RenderedObject): boolean {
  return object.managed !== undefined || isFilledPolicy(object);
}

/** Argo CD falls back on Helm's hook weight, and then on 0. */
function writtenWave({ manifest }: RenderedObject): number | undefined {
  const texts = [ARGO.wave, 'helm.sh/hook-weight'].flatMap((key) => annotationOf(manifest, key) ?? []);
  return texts.length > 0 ? Number(texts.find((text) => INTEGER.test(text)) ?? 0) : undefined;
}

function buildGraph(objects: readonly RenderedObject[], derive: boolean, tell: Tell): Node[] {
  const needsOf = needsAmong(objects);
  const phasesOf = ({ manifest }: RenderedObject): string[] => hookPhases(manifest);
  const inWaves = (object: RenderedObject): boolean =>
    phasesOf(object).length === 0 || phasesOf(object).includes('Sync');
  const fixedWave = (object: RenderedObject): number | undefined => writtenWave(object) ?? (derive ? undefined : 0);
  const nodes = new Map<RenderedObject, Node>();
  const nodeOf = (object: RenderedObject): Node => {
    const lead = isNamespace(object) ? 2 : Number(grantsRole(object));
    if (!nodes.has(object)) nodes.set(object, { object, lead, fixed: fixedWave(object), needs: [] });
    return nodes.get(object) as Node;
  };

  for (const object of objects) if (isHeldByUs(object) && inWaves(object)) nodeOf(object);
  // This also visits the nodes that it adds.
  for (const node of nodes.values()) {
    // Argo CD itself pulls a Namespace forward to its first user, so a wave written on one holds nothing back.
    const needs = needsOf(node.object).filter((target) => !isNamespace(target) || fixedWave(target) === undefined);
    node.needs = needs.filter(inWaves).map(nodeOf);
    for (const hook of needs.filter((target) => phasesOf(target).join() === 'PostSync' && !isNamespace(target))) {
      const message = `needs ${title(hook)}, a PostSync hook that runs only once this is healthy`;
      tell(node.object, { severity: derive ? 'error' : 'warning', message, fix: 'make it an ordinary object' });
    }
  }
  // Other controllers' objects stay where they are, and what they refer to must not be moved behind them.
  const dependants = objects
    .filter((object) => isAckResource(object) && !nodes.has(object) && inWaves(object))
    .map((object): Node => {
      const needs = needsOf(object).flatMap((target) => nodes.get(target) ?? []);
      return { object, lead: 0, fixed: object.wave, needs };
    });
  return [...nodes.values(), ...dependants];
}

function describeDeadlock({ node, chain }: Deadlock<Node>): { message: string; fix: string } {
  const { object: last, fixed } = chain.at(-1) as Node;
  const through = chain.slice(0, -1).map(({ object }) => title(object));
  const route = through.length > 0 ? ` (through ${listed(through)})` : '';
  return {
    message: `wave ${node.fixed} would never finish: it needs ${title(last)}${route}, which is in wave ${fixed}`,
    fix: `remove the waves to have them derived, or give ${title(last)} a wave of ${node.fixed} or less`,
  };
}

function title({ kind, name }: RenderedObject): string {
  return `${kind} ${name}`;
}
