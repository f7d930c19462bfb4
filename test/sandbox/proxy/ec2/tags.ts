import { fail } from '../errors.ts';
import type { Context, Module } from '../model.ts';
import { filterMatcher, literalValues } from './filters.ts';
import { createdKind, existing, kindOfId, select, tagStore, type Kind } from './kinds.ts';
import { page } from './paging.ts';

// The proxy holds the tags of every declared kind, since moto drops or misreports those of several.

function checkKeys(context: Context, list: any[]) {
  for (const { Key = '', Value = '' } of list) {
    if (Key.length === 0 || Key.length > 128) fail('InvalidParameterValue', 'A tag key has 1 to 128 characters');
    if (Value.length > 256) fail('InvalidParameterValue', 'Tag value exceeds the maximum length of 256 characters');
    // The test's own client may play an AWS service that tags.
    if (/^aws:/i.test(Key) && !context.direct) {
      fail('InvalidParameterValue', "Tag keys starting with 'aws:' are reserved for internal use");
    }
  }
}

function merged(current: any[], added: any[]) {
  const byKey = new Map([...current, ...added].map(({ Key, Value = '' }) => [Key, { Key, Value }]));
  if ([...byKey.keys()].filter((key) => !key.startsWith('aws:')).length > 50) {
    fail('TagLimitExceeded', 'The maximum number of Tags for a resource has been reached.');
  }
  return [...byKey.values()];
}

export function tagNewResource(context: Context, kind: Kind, id: string, { TagSpecifications = [] }) {
  const own = TagSpecifications.filter(({ ResourceType }) => ResourceType === kind.resourceType);
  const list = own.flatMap(({ Tags }) => Tags ?? []);
  if (list.length > 0) context.state(tagStore).set(id, merged([], list));
}

function checkSpecifications(context: Context, specifications: any[]) {
  const kind = createdKind(context);
  for (const { ResourceType, Tags = [] } of specifications) {
    if (kind && ResourceType !== kind.resourceType && context.operation !== 'RunInstances') {
      fail('InvalidParameterValue', `'${ResourceType}' is not a valid taggable resource type for this operation.`);
    }
    if (Tags.length === 0) fail('InvalidParameterValue', 'Tag specification must have at least one tag');
    checkKeys(context, Tags);
    if (merged([], Tags).length < Tags.length) fail('InvalidParameterValue', 'Duplicate tag key specified.');
  }
}

const retag = (change: (current: any[], given?: any[]) => any[]) => async (input, context: Context, next) => {
  checkKeys(context, input.Tags ?? []);
  const changed = new Map<string, any[]>();
  const others = [];
  for (const id of input.Resources) {
    const kind = kindOfId(context, id);
    if (kind) changed.set(id, change((await existing(context, kind, id))[kind.tags ?? 'Tags'] ?? [], input.Tags));
    else others.push(id);
  }
  if (others.length > 0) await next({ ...input, Resources: others });
  for (const [id, list] of changed) context.state(tagStore).set(id, list);
};

const isNamed = (tag, given?: any[]) =>
  given?.some(({ Key, Value = tag.Value }) => Key === tag.Key && Value === tag.Value) ?? !tag.Key.startsWith('aws:');

const tagFilters = { key: 'Key', value: 'Value', 'resource-id': 'ResourceId', 'resource-type': 'ResourceType' };

async function listTags(context: Context, filters: any[]) {
  const matches = filterMatcher(filters, (name) => {
    if (name.startsWith('tag:')) return (tag) => (`tag:${tag.Key}` === name ? tag.Value : undefined);
    return tagFilters[name] && ((tag) => tag[tagFilters[name]]);
  });
  const types = literalValues(filters, 'resource-type');
  const tagged = literalValues(filters, 'resource-id') ?? [...context.state(tagStore).keys()];
  const { Tags: inMoto = [] } = await context.moto('DescribeTags');
  const found = inMoto.filter(({ ResourceId }) => !kindOfId(context, ResourceId));
  for (const kind of context.kinds.filter(({ resourceType }) => types?.includes(resourceType) ?? true)) {
    const ids = tagged.filter((id) => kindOfId(context, id) === kind);
    for (const [ResourceId, item] of ids.length > 0 ? await select(context, kind, { ids }) : []) {
      found.push(
        ...(item[kind.tags ?? 'Tags'] ?? []).map((tag) => ({ ...tag, ResourceId, ResourceType: kind.resourceType })),
      );
    }
  }
  return found.filter(matches);
}

export const tags: Module = {
  service: 'ec2',
  around(input, context, next) {
    if (input.TagSpecifications) checkSpecifications(context, input.TagSpecifications);
    return next(input);
  },
  operations: {
    CreateTags: retag(merged),
    DeleteTags: retag((current, given) => current.filter((tag) => !isNamed(tag, given))),
    async DescribeTags(input, context) {
      const { items, NextToken } = await page(context, input, () => listTags(context, input.Filters ?? []));
      return { Tags: items, NextToken };
    },
  },
};
