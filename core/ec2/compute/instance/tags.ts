import { HOLDER_TAG, OWNER_TAG } from '../../../identity.ts';
import type { Tags } from '../../../kind.ts';
import type { PlanContext } from '../../../plan/context.ts';
import type { Step } from '../../../plan/plan.ts';
import type { Reporter } from '../../../problems.ts';
import { tagsFromAws } from '../../../tags.ts';
import { asSet, listed, show } from '../../../values.ts';
import { retagEc2 } from '../../calls.ts';
import type { LiveInstance, RawInstance } from './observe.ts';
import type { InstanceSpec } from './schema.ts';

/**
 * On the instance from before we stop it until it runs again. It tells any later process that the instance is to be
 * started, where one that a person stopped is not.
 */
export const RESTART_TAG = 'ackord/restart';

/**
 * An instance that shows its tags in its metadata takes no slash in a key. A launch template or an account default can
 * turn that on unseen, so on every instance the tags that the controller sets by itself have a colon in its place.
 */
const RESPELT = [
  OWNER_TAG,
  HOLDER_TAG,
  RESTART_TAG,
  'services.k8s.aws/controller-version',
  'services.k8s.aws/namespace',
];

const SHOWABLE_KEY = /^(?!(\.\.?|_index)$)[\w+=,.@:-]*$/;

export function instanceKey(key: string): string {
  return RESPELT.includes(key) ? key.replace('/', ':') : key;
}

export function tagsForLaunch(tags: Tags): Tags {
  return Object.fromEntries(Object.entries(tags).map(([key, value]) => [instanceKey(key), value]));
}

/** An instance's tags under the keys that every other kind has. Those of an older instance have the slash already. */
export function tagsOfInstance(raw: RawInstance): Tags {
  const tags = Object.entries(tagsFromAws(raw.Tags));
  const usualKey = (key: string): string => RESPELT.find((usual) => instanceKey(usual) === key) ?? key;
  const withSlash = tags.filter(([key]) => RESPELT.includes(key));
  return Object.fromEntries([...tags.map(([key, value]) => [usualKey(key), value]), ...withSlash]);
}

/** Writes each tag under the keys that the instance has for it, so that an upgrade alone renames nothing. */
export function retagInstance(live: LiveInstance, set: Tags, remove: readonly string[]): Step[] {
  const present = tagsFromAws(live.raw?.Tags);
  const keysFor = (key: string): string[] => {
    const held = [...new Set([key, instanceKey(key)])].filter((spelling) => Object.hasOwn(present, spelling));
    return held.length > 0 ? held : [instanceKey(key)];
  };
  const values = Object.entries(set).flatMap(([key, value]) => keysFor(key).map((spelling) => [spelling, value]));
  const usual = retagEc2(live, set, remove);
  return retagEc2(live, Object.fromEntries(values), remove.flatMap(keysFor)).map((step, index) => ({
    ...step,
    changes: usual[index]?.changes ?? [],
  }));
}

function showsTags(spec: InstanceSpec): boolean {
  return spec.metadataOptions?.instanceMetadataTags === 'enabled';
}

/**
 * Clears the way for tags in the metadata: takes the slashes out of an older instance's keys, and removes the keys that
 * have left the spec and that AWS would refuse. The new tags come first, so the instance is never without an owner.
 */
export function renameSteps(spec: InstanceSpec, live: LiveInstance, context: PlanContext, lane: string): Step[] {
  if (!showsTags(spec)) return [];
  const present = tagsFromAws(live.raw?.Tags);
  const outdated = Object.entries(present).filter(([key]) => RESPELT.includes(key));
  const uncopied = outdated.filter(([key, value]) => present[instanceKey(key)] !== value);
  const declaredOnce = context.ignoredFields.includes('tags') ? [] : (context.ledger.tags ?? []);
  const dropped = declaredOnce.filter((key) => Object.hasOwn(present, key) && !SHOWABLE_KEY.test(key));
  const keys = asSet([...outdated.map(([key]) => key), ...dropped]);
  return retagEc2(live, tagsForLaunch(Object.fromEntries(uncopied)), keys).map((step) => ({
    ...step,
    description: `${step.description}, so that the metadata can show every key`,
    auxiliary: true,
    lane,
    // The plan's other tags were written for the old keys, and would bring a slash back.
    settles: step.operation === 'DeleteTags',
  }));
}

export function checkInstanceTags(spec: InstanceSpec, report: Reporter): void {
  const reserved = RESPELT.map(instanceKey);
  for (const [index, { key }] of (spec.tags ?? []).entries()) {
    const path = ['spec', 'tags', index, 'key'];
    if (reserved.includes(key)) report.error(path, `${listed(reserved)} are reserved`, 'choose another key');
    if (showsTags(spec) && !SHOWABLE_KEY.test(instanceKey(key ?? ''))) {
      const message = `AWS refuses ${show(key)} while metadataOptions.instanceMetadataTags is enabled`;
      report.error(path, message, 'use only letters, digits and + - = . , _ : @');
    }
  }
}
