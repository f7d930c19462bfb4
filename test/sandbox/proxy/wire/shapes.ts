import { createRequire } from 'node:module';
import { NormalizedSchema } from '@smithy/core/schema';

export const services = {
  ec2: { sdk: 'client-ec2', protocol: 'ec2', version: '2016-11-15' },
  sts: { sdk: 'client-sts', protocol: 'query', version: '2011-06-15' },
  wafv2: { sdk: 'client-wafv2', protocol: 'json', target: 'AWSWAF_20190729' },
  servicequotas: { sdk: 'client-service-quotas', protocol: 'json', target: 'ServiceQuotasV20190624' },
};

export interface Member {
  name: string;
  xmlName: string;
  ec2Name: string;
  required: boolean;
  idempotencyToken: boolean;
  shape: Shape;
}

export interface Shape {
  type: 'struct' | 'list' | 'map' | 'blob' | 'timestamp' | 'boolean' | 'number' | 'string';
  name?: string;
  members: Member[];
  /** Of a list or a map. */
  item?: Shape;
  itemName?: string;
}

// Loaded on first use, since the EC2 client alone takes half a second.
const require = createRequire(import.meta.url);
export const sdkOf = (service: string) => require(`@aws-sdk/${services[service].sdk}`);

const structs = new Map<unknown, Shape>();
const operations = new Map<string, { input: Shape; output: Shape } | undefined>();

function scalarType(schema) {
  if (schema.isBlobSchema()) return 'blob';
  if (schema.isTimestampSchema()) return 'timestamp';
  if (schema.isBooleanSchema()) return 'boolean';
  return schema.isNumericSchema() ? 'number' : 'string';
}

function structShape(schema) {
  const definition = schema.getSchema();
  if (structs.has(definition)) return structs.get(definition);
  const shape: Shape = { type: 'struct', name: schema.getName(), members: [] };
  structs.set(definition, shape);
  const requiredCount = schema.isUnitSchema() ? 0 : (definition[6] ?? 0);
  for (const [name, member] of schema.structIterator()) {
    const { xmlName = name, ec2QueryName } = member.getMergedTraits();
    shape.members.push({
      name,
      xmlName,
      ec2Name: ec2QueryName ?? xmlName[0].toUpperCase() + xmlName.slice(1),
      required: shape.members.length < requiredCount,
      idempotencyToken: member.isIdempotencyToken(),
      shape: shapeOf(member),
    });
  }
  return shape;
}

function shapeOf(schema): Shape {
  if (schema.isStructSchema() || schema.isUnitSchema()) return structShape(schema);
  if (!schema.isListSchema() && !schema.isMapSchema()) return { type: scalarType(schema), members: [] };
  const item = schema.getValueSchema();
  const itemName = item.getMergedTraits().xmlName ?? 'member';
  return { type: schema.isListSchema() ? 'list' : 'map', members: [], item: shapeOf(item), itemName };
}

/** An operation's input and output, from the SDK's run-time schemas. Undefined for one the SDK lacks. */
export function shapesOf(service: string, operation: string) {
  const key = `${service}:${operation}`;
  if (!operations.has(key)) {
    const schema = service in services ? sdkOf(service)[`${operation}$`] : undefined;
    const [input, output] = schema?.slice(4).map((part) => shapeOf(NormalizedSchema.of(part))) ?? [];
    operations.set(key, schema && { input, output });
  }
  return operations.get(key);
}

/** Copies what `shape` knows of `value`, passing every node through `convert`, children first. */
export function mapShape(shape: Shape, value: any, convert: (value: any, shape: Shape) => any = (same) => same) {
  if (value == null) return undefined;
  if (shape.type === 'list') {
    const items = value.map((item) => mapShape(shape.item, item, convert));
    return convert(items, shape);
  }
  if (shape.type === 'map') {
    const entries = Object.entries(value).map(([key, item]) => [key, mapShape(shape.item, item, convert)]);
    return convert(Object.fromEntries(entries), shape);
  }
  if (shape.type !== 'struct') return convert(value, shape);
  const copy = {};
  for (const member of shape.members) {
    const item = mapShape(member.shape, value[member.name], convert);
    if (item !== undefined) copy[member.name] = item;
  }
  // These stand for members that AWS added after the SDK was released.
  for (const name in value) if (name.startsWith('Future')) copy[name] = value[name];
  return convert(copy, shape);
}
