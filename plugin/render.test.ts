import { describe, expect, it } from 'vitest';
import { cidrs, ec2Object, ref, securityGroup, tcp, toYaml, vpc, wafObject } from '../test/sandbox/manifests.ts';
import { configMap, errorsOf, manifestsOf, messagesOf, renderOf } from '../test/sandbox/rendering.ts';
import { renderFiles } from './render.ts';
import { writeJson, writeYaml } from './yaml/write.ts';

const OPTIONS = 'argocd.argoproj.io/sync-options';

const GROUP = `apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: web
spec:
  name: web
  description: Web servers
  vpcID: vpc-0123456789abcdef0
  ingressRules:
    - ipProtocol: tcp
      fromPort: 443
      toPort: 443
      ipRanges:
        - cidrIP: 10.0.0.0/8
`;

describe('files as people save them', () => {
  it.each([
    ['CRLF', GROUP.replaceAll('\n', '\r\n')],
    ['comments', `# Web\n${GROUP.replaceAll('\n', ' # note\n')}`],
    ['empty documents', `---\n---\n# none\n---\nnull\n---\n${GROUP}...\n---\n`],
    ['a byte order mark left by concatenation', `---\n\ufeff${GROUP}`],
    [
      'anchors and merge keys',
      GROUP.replace('fromPort: 443', '<<: {fromPort: &port 443}').replace('toPort: 443', 'toPort: *port'),
    ],
    [
      'what kubectl adds',
      `${GROUP.replace('metadata:\n', 'metadata:\n  creationTimestamp: null\n')}status: {id: sg-1}\n`,
    ],
    [
      'keys in another order',
      GROUP.replace('metadata:\n  name: web\n', '').concat('metadata: {annotations: {}, name: web}'),
    ],
    ['a List', `kind: List\nitems:\n- ${GROUP.replaceAll('\n', '\n  ')}`],
  ])('reads %s as the clean file', (_, text) => {
    expect(writeYaml(manifestsOf(renderOf(text)))).toBe(writeYaml(manifestsOf(renderOf(GROUP))));
  });

  it('keeps the meaning of bare values in our kinds, and gives other kinds the reading of Argo CD', () => {
    const [group, other] = manifestsOf(
      renderOf(`apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: 007
  labels: {on: no, version: 1.10}
  annotations: {argocd.argoproj.io/sync-wave: -3}
spec:
  name: web
  description: NO
  vpcID: vpc-0123456789abcdef0
  tags: [{key: serial, value: 9223372036854775807}]
  egressRules:
    - ipProtocol: -1
      userIDGroupPairs: [{groupID: sg-0123456789abcdef0, userID: 012345670123}]
---
apiVersion: example.com/v1
kind: Other
metadata: {name: other}
spec: {country: NO, account: 012345670123}
`),
    );
    expect(group.metadata).toMatchObject({
      name: '007',
      labels: { on: 'no', version: '1.10' },
      annotations: { 'argocd.argoproj.io/sync-wave': '-3' },
    });
    expect(group.spec).toMatchObject({
      description: 'NO',
      tags: [{ value: '9223372036854775807' }],
      egressRules: [{ ipProtocol: '-1', userIDGroupPairs: [{ userID: '012345670123' }] }],
    });
    expect(other.spec).toEqual({ country: false, account: 0o12345670123 });
  });

  it.each([
    [
      'a tab',
      GROUP.replace('  description', '\tdescription'),
      /app.yaml:7: error: not valid YAML.*\n.*spaces, not tabs/,
    ],
    ['a Markdown fence', `\`\`\`yaml\n${GROUP}\`\`\`\n`, /remove the Markdown fence/],
    ['a no-break space', GROUP.replace('kind: ', 'kind:\u00a0'), /replace the no-break spaces/],
    ['a no-break space in a value', GROUP.replace('Web servers', 'Web\u00a0servers'), /"Web\\u00a0servers"/],
    ['a merge conflict', `${GROUP}<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> main\n`, /resolve the merge conflict/],
    ['a repeated key', `${GROUP}  ingressRules: []\n`, /app.yaml:15: error: the key ingressRules is repeated/],
    ['a value that a merge overrides', `${GROUP}  <<: {name: other}\n`, /"name" comes before a merge key/],
    ['a field at the wrong depth', `${GROUP}egressRules: []\n`, /app.yaml:15: .*egressRules.*\n.*indent it under spec/],
    ['a misspelt kind', GROUP.replace('SecurityGroup', 'Securitygroup'), /:2: .*\n.*did you mean SecurityGroup/],
    ['a misspelt kind key', GROUP.replace('kind:', 'Kind:'), /:1: error: not a Kubernetes object/],
    ['another version', GROUP.replace('v1alpha1', 'v1'), /write ec2.services.k8s.aws\/v1alpha1/],
    ['a misspelt group', GROUP.replace('services', 'service'), /write ec2.services.k8s.aws\/v1alpha1/],
    ['misspelt metadata', GROUP.replace('spec:', '  annotation: {}\nspec:'), /did you mean annotations/],
    ['an invalid name', GROUP.replace('name: web', 'name: Web_1'), /:4: .*"Web_1" is not a Kubernetes name/],
    ['no name', GROUP.replace('  name: web\n', ''), /metadata.name: is required/],
  ])('names the cause of %s', (_, text, message) => {
    expect(errorsOf(renderOf(text))).toEqual([expect.stringMatching(message)]);
  });

  it('ignores YAML that is not a manifest, unless it follows one', () => {
    expect(manifestsOf(renderOf('replicas: 3\n'))).toEqual([]);
    expect(messagesOf(renderOf('a: [\n'))).toEqual([expect.stringContaining('app.yaml: warning: ignored')]);
    expect(errorsOf(renderOf(`${toYaml(configMap('a'))}---\nreplicas: 3\n`))).toEqual([
      expect.stringContaining('app.yaml:4: error: not a Kubernetes object'),
    ]);
  });
});

describe('problems', () => {
  it('reports all of them at once, in order, with file, line, field and fix', () => {
    const broken = GROUP.replace('  ingressRules', '  tag: []\n  ingressRules').replace('10.0.0.0/8', '10.0.0.1');
    const result = renderFiles([
      { name: 'b.yaml', text: `${GROUP}---\nkind: [\n`, role: 'found' },
      { name: 'a.yaml', text: `\n${broken}`, role: 'found' },
    ]);
    expect(errorsOf(result)).toEqual([
      expect.stringMatching(/^a.yaml:5: error: SecurityGroup web: metadata.name: is already declared at b.yaml:1/),
      expect.stringMatching(/^a.yaml:10: .*spec.tag: .*\n {4}fix: did you mean tags/),
      expect.stringMatching(/^a.yaml:16: .*ipRanges\[0\].cidrIP: .*\n {4}fix: .*10.0.0.1\/32/),
      expect.stringMatching(/^b.yaml:17: error: not valid YAML/),
    ]);
    expect(result).not.toHaveProperty('objects');
  });

  it('counts an object with no namespace as in the destination namespace', () => {
    const named = { ...vpc(), metadata: { name: 'main', namespace: 'prod' } };
    expect(errorsOf(renderOf([vpc(), named], { app: { namespace: 'prod' } }))).toHaveLength(1);
    expect(manifestsOf(renderOf([vpc(), named], { app: { namespace: 'test' } }))).toHaveLength(2);
  });

  it('only warns of a duplicate of another kind, and leaves it to Argo CD', () => {
    const result = renderOf([configMap('a'), configMap('a')]);
    expect(manifestsOf(result)).toHaveLength(2);
    expect(messagesOf(result)).toEqual([expect.stringContaining('warning: ConfigMap a')]);
  });

  it('keeps control characters away from the terminal', () => {
    const [message] = errorsOf(renderOf([vpc({ '\u001b[2J\nx': 1 })]));
    expect(message).toContain('spec.\\u001b[2J\\u000ax');
  });

  it('validates our annotations, and needs no spec for an object that only observes', () => {
    expect(errorsOf(renderOf([vpc({}, { 'ackord/deletion-protect': 'true' })]))[0]).toContain('deletion-protection?');
    const adoption = {
      'services.k8s.aws/adoption-policy': 'adopt',
      'services.k8s.aws/adoption-fields': '{"vpcID":"vpc-1"}',
    };
    expect(manifestsOf(renderOf([ec2Object('VPC', 'shared', {}, adoption)]))[0].metadata.annotations).toMatchObject(
      adoption,
    );
  });

  it('refuses our additions to the API when asked to stay compatible with ACK', () => {
    const objects = [
      securityGroup('web', { ingressRules: [tcp(443, { prefixListIDs: [{ prefixListRef: ref('cdn') }] })] }),
    ];
    const settings = { parameters: { 'ack-compatible': true } };
    expect(manifestsOf(renderOf(objects))).toHaveLength(1);
    expect(errorsOf(renderOf(objects, settings))).toEqual([
      expect.stringContaining('prefixListRef: is not in the API of ACK'),
    ]);
    expect(messagesOf(renderOf(GROUP, settings))).toEqual([]);
    const patterns = { name: 'bots', scope: 'REGIONAL', regularExpressionList: [{ regexString: 'bot' }] };
    expect(errorsOf(renderOf([wafObject('RegexPatternSet', 'bots', patterns)], settings))).toEqual([
      expect.stringContaining('is not a kind that ACK has'),
    ]);
  });
});

describe('sync options', () => {
  const optionsOf = (object: object, parameters = {}) =>
    manifestsOf(renderOf([object], { parameters }))[0].metadata.annotations[OPTIONS];

  it('merges PruneLast, unless the author or a parameter says otherwise', () => {
    expect(optionsOf(vpc({}, { [OPTIONS]: 'Validate=false' }))).toBe('Validate=false,PruneLast=true');
    expect(optionsOf(vpc({}, { [OPTIONS]: 'PruneLast=false' }))).toBe('PruneLast=false');
    expect(optionsOf(vpc(), { 'prune-last': false })).toBeUndefined();
  });

  it('lets deletion protection overrule a weaker option', () => {
    const guarded = vpc({}, { 'ackord/deletion-protection': 'true', [OPTIONS]: 'Prune=confirm' });
    expect(optionsOf(guarded)).toBe('PruneLast=true,Prune=false,Delete=false');
    expect(optionsOf(vpc({}, { 'ackord/deletion-protection': 'false' }))).toBe('PruneLast=true');
  });

  it.each([
    [10_000, 'PruneLast=true,ServerSideApply=true'],
    [1000, 'PruneLast=true'],
  ])('gives an IP set of %i addresses %s', (length, options) => {
    const addresses = Array.from({ length }, (_, index) => `1.${index >> 8}.${index & 255}.0/24`);
    const spec = { name: 'blocked', scope: 'REGIONAL', ipAddressVersion: 'IPV4', addresses };
    expect(optionsOf(wafObject('IPSet', 'blocked', spec))).toBe(options);
  });

  it.each([{ [OPTIONS]: 'Replace=true' }, { 'argocd.argoproj.io/hook': 'PreSync' }])('warns of %j', (annotations) => {
    expect(messagesOf(renderOf([vpc({}, annotations)]))).toEqual([expect.stringMatching(/warning.*AWS resource/)]);
  });
});

it.each([writeYaml, writeJson])('renders its own output to the same text (%#)', (write) => {
  const print = (input: string | object[]) => {
    const result = renderOf(input);
    return write([...manifestsOf(result), (result as any).gate].filter(Boolean));
  };
  const rules = [
    tcp(443, cidrs('10.2.0.0/16', '10.1.0.9/16')),
    { ipProtocol: '6', fromPort: 22, toPort: 22, ...cidrs('10.0.0.0/8') },
  ];
  const first = print([
    securityGroup('web', { description: 'NO', ingressRules: rules }, { 'ackord/deletion-protection': 'true' }),
    vpc(),
    configMap('settings', { country: 'NO', account: '012345678901' }),
  ]);
  expect(first).toContain('ackord-gate');
  expect(print(first)).toBe(first);
});
