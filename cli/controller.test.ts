import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ANNOTATION } from '../core/directives.ts';
import { controllerCommand, flagsOf } from './controller.ts';

function parse(args: string[], env: NodeJS.ProcessEnv = { AWS_REGION: 'eu-west-1' }) {
  const command = controllerCommand()
    .exitOverride()
    .configureOutput({ writeErr: () => {} });
  return flagsOf(command.action(() => {}).parse(args, { from: 'user' }), env);
}

test('an empty value, as its own argument, means the default for every flag but a list', () => {
  const lists = ['--resource-tags', '--kept-rule-markers', '--adoption-namespaces'];
  const args = controllerCommand().options.flatMap(({ long, required }) =>
    required && !lists.includes(long) ? [long, ''] : [],
  );
  expect({ ...parse(args), ignored: [] }).toEqual(parse([]));
  expect(parse(lists.flatMap((flag) => [flag, '']))).toMatchObject({
    resourceTags: [],
    keptRuleMarkers: [],
    adoptionNamespaces: [],
  });
});

test('switches, lists and addresses are read as Go reads them', () => {
  const args = ['--enable-leader-election', '--enable-carm=False', '--watch-namespace=a, b', '--watch-namespace=b,c'];
  expect(parse([...args, '--metrics-addr=:9090', '--healthz-addr=0', '--resource-tags=a=b=c'])).toMatchObject({
    enableLeaderElection: true,
    enableCarm: false,
    watchNamespace: ['a', 'b', 'c'],
    metricsAddr: { port: 9090 },
    healthzAddr: 'off',
    resourceTags: [['a', 'b=c']],
  });
});

test.each([
  ['--aws-region=Ireland', 'like eu-west-1'],
  ['--aws-rate-share=2', 'at most 1'],
  ['--aws-rate-share=half', 'at most 1'],
  ['--sweep-interval=60', 'like 500ms'],
  ['--sweep-interval=9999h', '168h'],
  ['--max-deletions-per-sweep=-1', 'whole number'],
  ['--cluster-id=eu/prod', 'letters, digits'],
  ['--shard=edge', 'not among --shards'],
  ['--shards=edge=1', '--enable-leader-election'],
  ['--shards=edge=1,edge=2', 'two weights'],
  ['--shards=edge=0', 'at least 1'],
  ['--shards=Edge=1', 'like edge-1'],
  ['--mode=pause', 'report-drift, paused'],
  ['--enable-carm=no', 'true or false'],
  ['--metrics-addr=8080', '0.0.0.0:8080'],
  ['--watch-namespace=Team A', 'not the name of a namespace'],
  ['--resource-tags=team', 'not name=value'],
  ['--resource-tags=ackord/owner=me', 'reserved prefix'],
  ['--feature-gates=Adoption=true', 'ResourceAdoption'],
  ['--feature-gates=IAMRoleSelector=true', '--enable-carm=false'],
  ['--aws-endpoint-url=ec2.example', 'https://'],
  ['--aws-endpoint-url=http://localhost.example', '--allow-unsafe-aws-endpoint-urls'],
])('%s is refused with advice', (argument, advice) => {
  expect(() => parse([argument])).toThrow(advice);
});

test('a region is required', () => {
  expect(() => parse([], {})).toThrow('AWS_REGION');
});

test('the manual names every flag and annotation', () => {
  const manual = readFileSync(new URL('../docs/operations.md', import.meta.url), 'utf8');
  const names = [...controllerCommand().options.map(({ long }) => long), ...Object.values(ANNOTATION)];
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
