import { expectationName } from '../analysis/test-kind.ts';
import { hostCidr, parseCidr } from '../cidr.ts';
import * as s from '../schema/schema.ts';
import { show } from '../values.ts';
import { parsePort, parsePortRange, PORT_FORMS, portFix } from './ports.ts';

export const END_FORMS =
  'a host, internet, a CIDR, or Kind/name for an Instance, VPCEndpoint, Subnet, SecurityGroup or Ingress';

const name = s.string({ minLength: 1, description: 'The name of an object, or namespace/name.' });
const end = s.needed(s.string({ minLength: 1, description: `One of: ${END_FORMS}.` }));

const port = s.string({
  description: `Such as ${PORT_FORMS}.`,
  normalize: (text, path, report) =>
    parsePort(text) ? text : report.error(path, `${show(text)} is not a port`, portFix(text)),
});

const host = s.object({
  subnets: s.needed(s.list(name, { description: 'It runs in each of these.' })),
  securityGroups: s.list(name, { description: 'Without any, groups are left aside.' }),
  address: s.string({
    description: 'Its private address. By default, any in its subnets.',
    normalize: (text, path, report) =>
      parseCidr(hostCidr(text))
        ? text
        : report.error(path, `${show(text)} is not an address`, 'write it like 10.0.1.5'),
  }),
  publicAddress: s.boolean({ description: "Default: the subnet's mapPublicIPOnLaunch." }),
});

const expectation = s.object({
  name: expectationName,
  from: end,
  to: end,
  ports: s.list(port, { keepEmpty: true, description: 'Required for reachable: true. Otherwise the default is all.' }),
  exceptPorts: s.list(port),
  clientPorts: s.string({
    description: 'The ports that replies must reach, for reachable: true. Default 32768-60999.',
    normalize: (text, path, report) =>
      parsePortRange(text)
        ? text
        : report.error(path, `${show(text)} is not a range of ports`, 'write it like 1024-65535'),
  }),
  family: s.oneOf(['IPv4', 'IPv6'], {
    description: 'Default: both for reachable: false, and for true IPv4 unless an end has only IPv6.',
  }),
  reachable: s.needed(s.boolean()),
});

export const networkTestSpec = s.object({
  hosts: s.map(host, { description: 'Where workloads run, which manifests do not say.' }),
  expect: s.needed(s.list(expectation, { maxItems: 10_000 })),
});

export type NetworkTestSpec = s.Infer<typeof networkTestSpec>;
export type WrittenHost = s.Infer<typeof host>;
export type NetworkExpectation = s.Infer<typeof expectation>;
