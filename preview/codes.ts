export type Severity = 'error' | 'warning' | 'note';

/** Every finding's code and usual severity, gravest first. They are public: never rename or remove one. */
export const SEVERITY_OF = {
  'preview-failed': 'error',
  'invalid-manifest': 'error',
  'source-not-previewed': 'error',
  'quota-exceeded': 'error',
  'fixed-field-changed': 'error',
  'deleted-but-referenced': 'error',
  'subnets-overlap': 'error',
  'moved-between-apps': 'error',
  'load-balancer-invalid': 'error',
  'wave-stalls': 'error',
  'gap-unavoidable': 'error',
  'test-failed': 'error',
  'test-unknown': 'error',
  'waf-logs-unusable': 'error',

  'opened-to-internet': 'warning',
  'subnet-made-public': 'warning',
  'service-open-to-all': 'warning',
  'waf-weakened': 'warning',
  'waf-newly-blocked': 'warning',
  'test-loosened': 'warning',
  'resource-renamed': 'warning',
  'resource-deleted': 'warning',
  'default-route-lost': 'warning',
  'traffic-lost': 'warning',
  'path-lost': 'warning',
  'replies-blocked': 'warning',
  'one-way-route': 'warning',
  'nat-without-exit': 'warning',
  'acl-rule-shadowed': 'warning',
  'waf-rule-idle': 'warning',
  'waf-replay-unknown': 'warning',
  'waf-logs-disagree': 'warning',
  'waf-logs-skipped': 'warning',
  'rule-moved': 'warning',
  'disruption-allowed': 'warning',
  'guard-removed': 'warning',
  'reference-not-found': 'warning',
  'quota-cost-unknown': 'warning',
  'invalid-base': 'warning',
  'stale-base': 'warning',
  'manifest-warning': 'warning',
  drift: 'warning',

  'egress-to-internet': 'note',
  'no-egress': 'note',
  guard: 'note',
  adoption: 'note',
  'left-out': 'note',
  assumed: 'note',
} as const satisfies Record<string, Severity>;

export type Code = keyof typeof SEVERITY_OF;

export const CODES = Object.keys(SEVERITY_OF) as Code[];

/** With such a finding, a report that lists no change does not mean that there is none. */
export function preventsPreview(code: Code): boolean {
  return code === 'preview-failed' || code === 'invalid-manifest' || code === 'source-not-previewed';
}
