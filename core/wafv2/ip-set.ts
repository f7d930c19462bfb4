import { canonicalCidr, hostCidr, parseCidr } from '../cidr.ts';
import * as s from '../schema/schema.ts';
import { show } from '../values.ts';
import { identityFields, IP_SET } from './fields.ts';
import { modelOf } from './model/model.ts';
import { basicsOf, wafKind, type RawResource, type WafSpec } from './resource.ts';

export interface IpSetSpec extends WafSpec {
  ipAddressVersion: 'IPV4' | 'IPV6';
  addresses: string[];
}

export interface RawIpSet extends RawResource {
  Addresses?: string[];
}

/** Unlike EC2, WAF refuses host bits, and guessing could block or admit 255 addresses too many. */
const address = s.string({
  normalize(written, path, report) {
    const text = written.trim();
    const cidr = parseCidr(text);
    if (!cidr) {
      const fix = parseCidr(hostCidr(text)) ? `for one address write ${hostCidr(text)}` : 'write it like 192.0.2.0/24';
      return report.error(path, `${show(written)} is not a CIDR`, fix);
    }
    if (cidr.prefixLength === 0) {
      const halves = cidr.family === 'IPv4' ? '0.0.0.0/1 and 128.0.0.0/1' : '::/1 and 8000::/1';
      return report.error(path, `${show(text)} is every address, which WAF refuses`, `write ${halves}`);
    }
    if (!cidr.hasHostBits) return cidr.text;
    const fix = `write ${cidr.text} for the network, or ${hostCidr(text.replace(/\/\d+$/, ''))} for the one address`;
    return report.error(path, `${show(text)} has host bits set, which WAF refuses`, fix);
  },
});

const model = modelOf(() =>
  s.object({
    ...identityFields,
    ipAddressVersion: s.required(s.oneOf(['IPV4', 'IPV6'], { awsName: 'IPAddressVersion', description: 'Fixed.' })),
    addresses: s.required(s.set(address, { maxItems: 10_000 })),
  }),
);

const basics = basicsOf<IpSetSpec, RawIpSet>({ target: IP_SET, noun: 'IP set', model, fixed: ['ipAddressVersion'] });

export const ipSet = wafKind(basics, {
  description: 'A set of CIDRs that WAF rules can match.',

  canonicalize(spec, report) {
    const { ipAddressVersion: version, addresses } = spec;
    for (const [index, cidr] of addresses.entries()) {
      if (cidr && version && cidr.includes(':') !== (version === 'IPV6')) {
        report.error(['spec', 'addresses', index], `${cidr} is not ${version}`, 'a set holds one address family');
      }
    }
    return spec;
  },

  observe: (raw) => basics.observe({ ...raw, Addresses: (raw.Addresses ?? []).map(canonicalCidr) }),
});
