import { parse } from 'yaml';
import { expand } from '../../preview/applications/sets/expand.ts';
import { fillerFor } from '../../preview/applications/sets/templates.ts';
import { applicationsIn } from '../../preview/applications/sets/generated.ts';
import { Tree } from '../../preview/repository/tree.ts';
import { test } from '../sandbox/argo/fixture.ts';
import { application, applicationSet, changesOf, network } from '../sandbox/checkout.ts';
import { environmentsExample, GROUPS, withOpenSsh } from '../sandbox/environments.ts';
import { toYaml } from '../sandbox/manifests.ts';
import { parseReport, risksOf } from '../sandbox/previewing.ts';
import { until } from '../sandbox/wait.ts';

const ENVIRONMENTS = ['dev', 'stage', 'prod'];

test('what the preview says of each commit to examples/environments is what Argo CD and the controller then do', async ({
  sandbox,
  argo,
  expect,
  onTestFinished,
}) => {
  const repository = await argo.repository({ 'argocd/README.md': 'Applications' });
  const files = environmentsExample(repository.url);
  // Other tests share this Argo CD and its cluster.
  const own = (environment: string) => `${sandbox.namespace}-${environment}`;
  files['argocd/network.yaml'] = files['argocd/network.yaml']!.replaceAll(
    'network-{{',
    `${sandbox.namespace}-{{`,
  ).replace('project: network', 'project: default');
  for (const name of ENVIRONMENTS.map(own)) {
    await sandbox.kube.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  }
  await sandbox.startController(
    { 'watch-namespace': ENVIRONMENTS.map(own).join(',') },
    { access: sandbox.kube.access },
  );
  argo.startApplicationSets();
  const apps = Object.fromEntries(ENVIRONMENTS.map((name) => [name, argo.follow(own(name), repository)]));
  const set = parse(files['argocd/network.yaml']);
  onTestFinished(() => argo.kube.delete(set).then(() => undefined));
  const running: Record<string, string> = {};

  const preview = async (...flags: string[]) => {
    const args = ['preview', '--app', 'argocd', '--base=HEAD^', '--format=json', ...flags];
    return parseReport((await sandbox.run(args, { cwd: repository.path })).stdout);
  };
  /** Lets Argo CD bring each environment to its revision, and checks the calls against the preview's. */
  async function merge(change: Record<string, string | null>, revisions: Record<string, string>, tag?: string) {
    await repository.commit(change);
    if (tag) await repository.git('tag', tag);
    const report = await preview();
    const since = sandbox.proxy.writes().length;
    Object.assign(running, revisions);
    await argo.kube.apply({
      ...set,
      metadata: { ...set.metadata, annotations: { 'argocd.argoproj.io/application-set-refresh': 'true' } },
    });
    const settle = async ([name, revision]: [string, string]) => {
      const [app, commit] = [apps[name]!, await repository.git('rev-parse', revision)];
      await app.waitFor(`to run ${revision}`, ({ spec }) => spec.source.targetRevision === revision);
      await app.refresh();
      await app.waitFor(
        `to be synced to ${revision}`,
        ({ operation, status: { sync, health } }) =>
          !operation && sync.revision === commit && sync.status === 'Synced' && health.status === 'Healthy',
      );
    };
    await Promise.all(Object.entries(running).map(settle));
    const foretold = report.changes.flatMap(({ calls }) => calls.map(({ operation }) => operation));
    expect(
      sandbox.proxy
        .writes()
        .slice(since)
        .map(({ operation }) => operation)
        .sort(),
    ).toEqual(foretold.sort());
    return report;
  }
  const reached = (report) =>
    changesOf(report)
      .map((change) => change.replace(`${sandbox.namespace}-`, ''))
      .sort();
  const openToSsh = async () => {
    const { SecurityGroups = [] } = await sandbox.ec2.describeSecurityGroups({
      Filters: [{ Name: 'group-name', Values: ['bastion'] }],
    });
    const open = SecurityGroups.filter(({ IpPermissions }) => JSON.stringify(IpPermissions).includes('0.0.0.0/0'));
    return ENVIRONMENTS.filter((name) => open.some(({ Tags }) => JSON.stringify(Tags).includes(own(name))));
  };

  expect((await merge(files, { dev: 'main', stage: 'v1', prod: 'v1' }, 'v1')).changes).toHaveLength(12);

  const edit = await merge({ [GROUPS]: withOpenSsh(files[GROUPS]!) }, {});
  expect([reached(edit), await openToSsh()]).toEqual([['update dev/bastion'], ['dev']]);
  const withoutDatabase = withOpenSsh(files[GROUPS]!).split('---')[0]!;
  expect(reached(await merge({ [GROUPS]: withoutDatabase }, {}, 'v2'))).toEqual(['delete dev/database']);

  const promotion = await merge(
    { 'releases/prod.yaml': files['releases/prod.yaml']!.replace('v1', 'v2') },
    { prod: 'v2' },
  );
  expect([reached(promotion), await openToSsh()]).toEqual([
    ['delete prod/database', 'update prod/bastion'],
    ['dev', 'prod'],
  ]);
  expect(promotion.findings[0]).toMatchObject({ code: 'opened-to-internet', file: 'releases/prod.yaml', line: 2 });

  delete running.stage;
  const retirement = await merge({ 'releases/stage.yaml': null }, {});
  expect(new Set(retirement.changes.map(({ action }) => action))).toEqual(new Set(['retain']));
  await until('the Application to go', async () => !(await argo.kube.find(`Application/${own('stage')}`)));
  expect(
    (await sandbox.kube.in(own('stage')).get('SecurityGroup/database')).metadata.deletionTimestamp,
  ).toBeUndefined();
});

test('ApplicationSets give the Applications that Argo CD generates', async ({ sandbox, argo, expect }) => {
  const repository = await argo.repository({
    'envs/Dev_1/config.yaml':
      'tier: low\naccount: 111122223333\nflags: {public: yes, count: 3, zones: [a, b]}\nregions: [{region: eu}, {region: us}]',
    'envs/prod/config.yaml':
      'tier: high\naccount: "444455556666"\nflags: {public: false, count: 2.5, zones: [c]}\nregions: [{region: eu}]',
    'envs/prod/deep/config.yaml': '[{tier: first, regions: []}, {tier: second, regions: []}]',
    'envs/.hidden/other.yaml': 'a: b',
    'envs/old/other.yaml': 'a: b',
  });
  const git = (settings) => ({ git: { repoURL: repository.url, revision: 'main', ...settings } });
  const list = (...elements) => ({ list: { elements } });
  const directories = git({ directories: [{ path: 'envs/*' }, { path: 'envs/old', exclude: true }] });
  const configs = (more = {}) => git({ files: [{ path: 'envs/*/config.yaml' }], ...more });
  const setOf = (generators, name, path, more = {}) =>
    applicationSet(
      generators,
      application(name, { repoURL: repository.url, path }, { destination: { namespace: 'x' } }),
      more,
    );
  const go = { goTemplate: true };
  const sets = [
    setOf([list({ a: 'one', values: { b: '2' } }), list({ a: 'two' })], '{{a}}', '{{ values.b }}/{{unknown}}', {
      syncPolicy: { preserveResourcesOnDeletion: true },
    }),
    setOf([directories], '{{path.basenameNormalized}}', '{{path}}|{{path[0]}}|{{path.basename}}'),
    setOf(
      [configs({ pathParamPrefix: 'p', values: { v: '{{tier}}!' } })],
      '{{tier}}',
      '{{p.path}}|{{p.path.filename}}|{{account}}|{{flags.public}}|{{flags.count}}|{{flags.zones.0}}|{{values.v}}',
    ),
    setOf(
      [configs({ values: { v: '{{ .tier | upper }}' } })],
      '{{ .tier }}',
      '{{ .path.path }}|{{ index .path.segments 1 | normalize }}|{{ .account }}|{{ .values.v }}|{{ toJson .flags }}|{{ .missing }}',
      go,
    ),
    setOf(
      [list({ a: "Joe's R&D_Team @ Home -- east" })],
      'slug',
      '{{ slugify .a }}|{{ .a | slugify 12 }}|{{ slugify 12 false .a }}|{{ normalize .a }}|{{ "normalize" }}',
      go,
    ),
    setOf(
      [{ matrix: { generators: [configs(), { list: { elements: [], elementsYaml: '{{ toJson .regions }}' } }] } }],
      '{{ .tier }}-{{ .region }}',
      '{{ .path.basename }}',
      go,
    ),
    setOf(
      [
        {
          matrix: {
            generators: [
              list({ env: 'prod', m: { a: '1' }, tier: 'mine' }),
              git({ files: [{ path: 'envs/{{ .env }}/config.yaml' }] }),
            ],
          },
        },
      ],
      '{{ .env }}',
      '{{ .tier }}|{{ .m.a }}',
      go,
    ),
    setOf(
      [
        {
          matrix: { generators: [directories, list({ r: 'eu' }, { r: 'us' })] },
          selector: { matchExpressions: [{ key: 'r', operator: 'NotIn', values: ['us'] }] },
        },
      ],
      '{{path.basenameNormalized}}-{{r}}',
      '{{path}}',
    ),
    setOf(
      [
        {
          merge: {
            mergeKeys: ['tier'],
            generators: [configs(), list({ tier: 'high', account: 'x' }, { tier: 'none' })],
          },
        },
      ],
      '{{tier}}',
      '{{account}}',
    ),
    setOf(
      [
        {
          merge: {
            mergeKeys: ['tier'],
            generators: [
              { ...configs(), selector: { matchLabels: { 'path.basename': 'prod' } } },
              list({ tier: 'high', flags: { count: 9, public: '' } }),
            ],
          },
        },
      ],
      '{{ .tier }}',
      '{{ toJson .flags }}',
      go,
    ),
    setOf(
      [
        {
          list: {
            elements: [{ a: 'one' }],
            template: {
              metadata: {},
              spec: { project: '', destination: {}, source: { repoURL: '', path: 'own/{{a}}' } },
            },
          },
        },
      ],
      '{{a}}',
      'shared',
    ),
    setOf([list({ a: 'one', pin: true }, { a: 'two' })], '{{ .a }}', 'net', {
      ...go,
      templatePatch: 'spec:\n  source:\n    path: patched\n{{- if .pin }}\n    targetRevision: v1\n{{- end }}',
    }),
  ];
  const tree = new Tree(repository.path);
  const gistOf = (applications) =>
    applications
      .map(({ metadata: { name, finalizers = [] }, spec }) => ({ name, finalizers, spec }))
      .sort((a, b) => a.name.localeCompare(b.name));
  for (const [index, set] of sets.entries()) {
    const file = sandbox.scratch.write(
      `set-${index}.json`,
      JSON.stringify({ ...set, metadata: { name: 'set', namespace: 'argocd' } }),
    );
    const real = await argo.cli(['appset', 'generate', file, '--output=yaml']);
    expect(real.code, real.stderr).toBe(0);
    const theirs = gistOf(applicationsIn(file, Buffer.from(real.stdout)));
    const ours = await expand(set, {
      isGo: set.spec.goTemplate === true,
      fill: fillerFor(set.spec, new Map()),
      treeOf: async () => tree,
    });
    expect(theirs.length).toBeGreaterThan(0);
    expect.soft(gistOf(ours), `set ${index}`).toEqual(theirs);
  }
});

test('--live takes the Applications of a cluster generator from Argo CD', async ({ sandbox, argo, expect }) => {
  const repository = await argo.repository({ 'net/a.yaml': network() });
  const name = `${sandbox.namespace}-live`;
  const template = argo.manifest(repository, { name: `${name}-{{name}}`, path: 'net' });
  const set = { ...applicationSet([{ clusters: {} }], template), metadata: { name } };
  await repository.commit({ 'apps/set.yaml': toYaml(set) });
  await repository.commit({ 'net/a.yaml': network('0.0.0.0/0') });
  const preview = async () => {
    const args = ['preview', '--app', 'apps', '--base=HEAD^', '--live', '--cluster-id=sandbox', '--format=json'];
    return parseReport(
      (await sandbox.run(args, { cwd: repository.path, env: { KUBECONFIG: sandbox.kubeconfig() } })).stdout,
    );
  };
  expect(risksOf(await preview())).toEqual(['error source-not-previewed']);

  // The owner is one that exists, or the garbage collector would take the Application.
  const [owner] = await argo.kube.apply({
    ...set,
    spec: { ...set.spec, generators: [], syncPolicy: { applicationsSync: 'create-only' } },
  });
  const ownerReferences = [{ apiVersion: set.apiVersion, kind: set.kind, name, uid: owner!.metadata.uid }];
  await argo.application(repository, { path: 'net', metadata: { ownerReferences } });
  const report = await preview();
  await argo.kube.delete(set);
  expect(risksOf(report)).toContain('warning opened-to-internet');
  expect(report.applications).toMatchObject([{ state: 'changed', namespace: sandbox.namespace }]);
});
