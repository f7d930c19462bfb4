import { expect } from 'vitest';
import { ANNOTATION } from '../../core/directives.ts';
import { KNOWN_LATER, type Plan } from '../../core/plan/plan.ts';
import { compact } from '../../core/values.ts';
import { ChangeSet } from '../../preview/change-set.ts';
import { ClusterReader } from '../../preview/live/cluster.ts';
import { readLive } from '../../preview/live/read.ts';
import { offlineKnowledge } from '../../preview/offline.ts';
import { inOrder } from '../../preview/order.ts';
import { pairUp } from '../../preview/pairs.ts';
import { planAll, type Planned } from '../../preview/plans.ts';
import type { KubeObject } from '../sandbox/kube.ts';
import { messagesOf, renderOf } from '../sandbox/rendering.ts';
import { SETTINGS } from './controller.ts';
import { SUBJECT, type World } from './world.ts';

export const CONSENT = /allow-disruption: "(.+?)"/;

export type Mode = 'offline' | 'live' | 'live without a cluster';

const plansOf = (changeSet: ChangeSet) => inOrder(planAll(changeSet), changeSet).ordered;

/** What a preview plans for going from one set of objects to another, in this world. */
export async function previewIn(world: World, mode: Mode, base: KubeObject[], head: KubeObject[]): Promise<Planned[]> {
  const { clock, cluster, account } = world;
  // Each object is a source of its own, since AWS's stand-in accepts some sets of objects that one render would refuse.
  const objectsOf = (manifests: KubeObject[]) =>
    manifests.flatMap((manifest) => {
      const rendered = renderOf([manifest], { app: { namespace: cluster.namespace } });
      return rendered.ok ? rendered.objects : expect.fail(messagesOf(rendered).join('\n'));
    });
  const sides = { base: objectsOf(base), head: objectsOf(head) };
  const pairs = pairUp(sides);
  const options = { base: '', clusterId: SETTINGS.cluster.id, holderId: SETTINGS.cluster.holder };
  if (mode === 'offline') return plansOf(new ChangeSet(pairs, offlineKnowledge(pairs, options)));
  const kube: any = {
    get: (resource, address) => clock.track(cluster.api.get(resource, address)),
    list: (resource, selection, onItem) => clock.track(cluster.api.list(resource, selection, onItem)),
  };
  const aws = world.sideGateway({ readOnly: true });
  const access = {
    own: account.scope,
    roles: {},
    gateways: () => aws,
    cluster: new ClusterReader(mode === 'live' ? kube : undefined),
  };
  return plansOf(new ChangeSet(pairs, await clock.drive(readLive(sides, pairs, options, access))));
}

/**
 * Checks that both previews of a change to the subject give the writes that `work` then causes, with their inputs.
 * `work` gets the consent that the offline preview asks for.
 */
export async function expectPreviewed<Result>(
  world: World,
  specs: { before?: KubeObject; after?: KubeObject },
  work: (consent?: string) => Promise<Result>,
): Promise<Result> {
  const side = (spec: KubeObject | undefined, annotations = {}) => [
    ...(world.fixture.needs ?? []),
    ...(spec ? [world.manifest(spec, annotations)] : []),
  ];
  const planOf = async (mode: Mode, annotations = {}): Promise<Plan> => {
    const planned = await previewIn(world, mode, side(specs.before), side(specs.after, annotations));
    return planned.find(({ subject }) => subject.named.name === SUBJECT)!.plan;
  };
  const unconsented = await planOf('offline');
  const consent = CONSENT.exec(unconsented.blocks.map(({ message }) => message).join(' '))?.[1];
  const annotations = compact({ [ANNOTATION.allowDisruption]: consent });
  const plans = {
    offline: consent ? await planOf('offline', annotations) : unconsented,
    live: await planOf('live', annotations),
  };
  const known = world.seen(world.manifest({}));
  const from = world.writes.length;
  const result = await work(consent);

  const sent = world.writes.slice(from).map(({ operation, input }) => ({ operation, input: plain(input) }));
  const statusOf = (kind: string, name: string) => (world.seen({ kind, metadata: { name } }) ?? known)?.status;
  for (const [mode, { steps, held }] of Object.entries(plans)) {
    const excused = mode === 'offline' || !specs.before ? world.fixture.differsOffline : undefined;
    const previewed = [...steps, ...held].map(({ operation, input }, index) => ({
      operation,
      input: excused?.[operation]
        ? sent[index]?.input
        : filledIn(
            withUnknowable(plain(input), sent[index]?.input, [
              ...(mode === 'live' && index === 0 ? [] : VERSIONS),
              ...((mode === 'offline' && UNKNOWN_OFFLINE[operation]) || []),
            ]),
            sent[index]?.input,
            statusOf,
          ),
    }));
    expect(previewed, `the ${mode} preview of ${JSON.stringify(specs.after)?.slice(0, 80) ?? 'the deletion'}`).toEqual(
      sent,
    );
  }
  return result;
}

/** A version is read afresh before each call, so only the first of a live preview is known. */
const VERSIONS = ['CurrentVersion', 'LockToken'];

/** Only a read shows the default group that AWS gave an endpoint. */
const UNKNOWN_OFFLINE = {
  ModifyVpcEndpoint: ['RemoveSecurityGroupIds'],
};

function withUnknowable(input: object, sent: object | undefined, members: string[]) {
  return compact({ ...input, ...Object.fromEntries(members.map((key) => [key, sent?.[key]])) });
}

function standsFor(text: string, sent: unknown, statusOf: (kind: string, name: string) => unknown): boolean {
  const [, kind, name] = /^<(\w+) (?:[^/]+\/)?(.+)>$/.exec(text) ?? [];
  return kind !== undefined && JSON.stringify(statusOf(kind, name) ?? '').includes(JSON.stringify(sent));
}

const plain = (value: object) => JSON.parse(JSON.stringify(value));

/**
 * The previewed value, with what was sent in the place of each stand-in that it fits. A stand-in for an object fits
 * what that object's status holds. Lists of ids are sorted by their values, so a list may come in another order.
 */
function filledIn(previewed: any, sent: any, statusOf: (kind: string, name: string) => unknown): unknown {
  if (previewed === KNOWN_LATER || previewed === '<client token>') return sent ?? previewed;
  if (typeof previewed === 'string') return standsFor(previewed, sent, statusOf) ? sent : previewed;
  if (Array.isArray(previewed) && Array.isArray(sent)) {
    const fits = (item: unknown, other: unknown) =>
      JSON.stringify(filledIn(item, other, statusOf)) === JSON.stringify(other);
    const mayBeReordered = previewed.length === sent.length && /"<\w+ /.test(JSON.stringify(previewed));
    if (mayBeReordered && sent.every((other) => previewed.some((item) => fits(item, other)))) return sent;
    return previewed.map((item, index) => filledIn(item, sent[index], statusOf));
  }
  if (Array.isArray(previewed) || typeof previewed !== 'object' || previewed === null) return previewed;
  return Object.fromEntries(
    Object.entries(previewed).map(([key, inner]) => [key, filledIn(inner, sent?.[key], statusOf)]),
  );
}
