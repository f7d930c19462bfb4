import { XMLParser } from 'fast-xml-parser';
import type { Shape } from './shapes.ts';

export const bytesOf = (base64: string) => new Uint8Array(Buffer.from(base64, 'base64'));

function toText(shape: Shape, value: any): string {
  if (shape.type === 'blob') return Buffer.from(value).toString('base64');
  return shape.type === 'timestamp' ? new Date(value).toISOString() : String(value);
}

function fromText(shape: Shape, text: string) {
  if (shape.type === 'string') return text;
  // moto prints an unset number, flag or time as nothing or as Python's None.
  if (text.trim() === '' || text === 'None') return undefined;
  if (shape.type === 'blob') return bytesOf(text);
  if (shape.type === 'boolean') return text.trim().toLowerCase() === 'true';
  return shape.type === 'number' ? Number(text) : new Date(text);
}

function readTree(shape: Shape, node: any, names: { member: (member) => string; items: (node, shape) => any[] }) {
  if (shape.type === 'list') return names.items(node, shape).map((item) => readTree(shape.item, item, names));
  if (shape.type !== 'struct') return typeof node === 'string' ? fromText(shape, node) : undefined;
  const value = {};
  for (const member of shape.members) {
    const child = node[names.member(member)];
    const item = child === undefined ? undefined : readTree(member.shape, child, names);
    if (item !== undefined) value[member.name] = item;
  }
  return value;
}

const queryNames = {
  ec2: { member: (member) => member.ec2Name, items: (node) => Object.values(node) },
  query: { member: (member) => member.xmlName, items: (node) => Object.values(node.member ?? {}) },
};

export function readQuery(shape: Shape, parameters: URLSearchParams, protocol: string) {
  const tree = Object.create(null);
  for (const [key, text] of parameters) {
    const path = key.split('.');
    const leaf = path.pop();
    path.reduce((node, step) => (node[step] ??= Object.create(null)), tree)[leaf] = text;
  }
  return readTree(shape, tree, queryNames[protocol]);
}

export function writeQuery(shape: Shape, value: any, protocol: string, path: string[] = []): [string, string][] {
  if (value == null) return [];
  if (shape.type === 'struct') {
    const { member: nameOf } = queryNames[protocol];
    return shape.members.flatMap((each) => writeQuery(each.shape, value[each.name], protocol, [...path, nameOf(each)]));
  }
  if (shape.type !== 'list') return [[path.join('.'), toText(shape, value)]];
  const listPath = protocol === 'ec2' ? path : [...path, 'member'];
  return value.flatMap((item, index) => writeQuery(shape.item, item, protocol, [...listPath, String(index + 1)]));
}

const parser = new XMLParser({ parseTagValue: false, trimValues: false, ignoreDeclaration: true, htmlEntities: true });
const xmlNames = { member: (member) => member.xmlName, items: (node, shape) => [node[shape.itemName] ?? []].flat() };

/** The children of the document's root element. */
export const parseXml = (xml: string): any => Object.values(parser.parse(xml.trim()))[0] ?? {};
export const readXml = (shape: Shape, node: any) => readTree(shape, node, xmlNames);

export const escapeXml = (text: string) => text.replace(/[<>&\r\n]/g, (character) => `&#${character.charCodeAt(0)};`);
export const element = (name: string, content: string) => `<${name}>${content}</${name}>`;

export function writeXml(shape: Shape, value: any): string {
  if (shape.type === 'list') return value.map((item) => element(shape.itemName, writeXml(shape.item, item))).join('');
  if (shape.type !== 'struct') return escapeXml(toText(shape, value));
  let xml = '';
  for (const member of shape.members) {
    if (value[member.name] != null) xml += element(member.xmlName, writeXml(member.shape, value[member.name]));
  }
  return xml;
}
