import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { formatText } from '../../preview/format/text.ts';
import { preview } from '../../preview/preview.ts';
import { renderSelection } from '../../preview/selection.ts';
import {
  application,
  applicationSet,
  changesOf,
  chartOf,
  checkoutOf,
  FINALIZER,
  network,
  ORIGIN,
} from '../sandbox/checkout.ts';
import { cidrs, groups, prefixList, ref, securityGroup, subnet, tcp, toYaml, vpc } from '../sandbox/manifests.ts';
import { messageOf, risksOf, trafficOf } from '../sandbox/previewing.ts';
import { configMap, repositoryOf } from '../sandbox/rendering.ts';

const OPEN = '0.0.0.0/0';
const OPENED = ['warning opened-to-internet'];
const GAP = ['error source-not-previewed'];
const app = (...args: Parameters<typeof application>) => toYaml(application(...args));
const cascading = { finalizers: [FINALIZER] };
const headlineOf = (report) => formatText(report, false).split('\n')[0];
const fromValues = network('{{ .Values.block }}');

beforeEach(() => {
  for (const name of [
    'GITHUB_BASE_REF',
    'GITHUB_EVENT_PATH',
    'CI_MERGE_REQUEST_TARGET_BRANCH_NAME',
    'CI_DEFAULT_BRANCH',
  ])
    vi.stubEnv(name, '');
  return () => void vi.unstubAllEnvs();
});

describe('revisions', () => {
  test('an edit shows nothing for a pinned Application, and its promotion shows all that lies between', async () => {
    const prod = (targetRevision) => app('prod', { path: 'net', targetRevision });
    const { git, write, commit, previewApps } = checkoutOf({
      'net/a.yaml': network(),
      'apps/dev.yaml': app('dev', { path: 'net' }),
      'apps/prod.yaml': prod('v1.0.0'),
    });
    git('tag', '--annotate', '--message=One', 'v1.0.0');
    write('net/a.yaml', network(OPEN));
    const edit = await previewApps();
    expect(changesOf(edit)).toEqual(['update dev/web']);
    expect(edit.applications.map(({ name, state }) => `${name} ${state}`)).toEqual(['dev changed', 'prod pinned']);

    commit();
    git('tag', 'v1.9.0');
    write('net/b.yaml', toYaml(subnet('new')));
    commit();
    git('tag', 'v1.10.0');
    for (const revision of ['v1.10.0', 'refs/tags/v1.10.0', git('rev-parse', 'HEAD'), '>=1.2.0, <2']) {
      write('apps/prod.yaml', prod(revision));
      const promotion = await previewApps({ failOn: ['opened-to-internet'] });
      expect(changesOf(promotion).sort()).toEqual(['create prod/new', 'update prod/web']);
      expect(promotion.findings[0]).toMatchObject({
        severity: 'error',
        code: 'opened-to-internet',
        file: 'apps/prod.yaml',
        line: 2,
      });
    }
    write('apps/prod.yaml', prod('v3'));
    const unfetched = await previewApps();
    expect([risksOf(unfetched), unfetched.changes, headlineOf(unfetched)]).toEqual([
      GAP,
      [],
      'ackord preview: no preview could be made',
    ]);
    expect(messageOf(unfetched, 'source-not-previewed')).toMatch(
      /v3 is not in the clone.*fetch-depth: 0.*--exclude-app prod/,
    );
  });

  test('only the branch that the change merges into moves', async () => {
    const on = (name, targetRevision) => application(name, { path: 'net', targetRevision });
    const { git, write, previewApps } = checkoutOf({
      'net/a.yaml': network(),
      'apps/all.yaml': toYaml(on('a', 'main'), on('b', 'release'), on('c', 'HEAD')),
    });
    for (const branch of ['main', 'release']) git('update-ref', `refs/remotes/origin/${branch}`, 'HEAD');
    git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/main');
    git('switch', '--detach');
    write('net/a.yaml', network(OPEN));
    expect(changesOf(await previewApps({ base: 'origin/main' }))).toEqual(['update a/web', 'update c/web']);
    expect(changesOf(await previewApps({ base: 'origin/release' }))).toEqual(['update b/web']);
    expect(changesOf(await previewApps({ base: 'HEAD', branch: 'release' }))).toEqual(['update b/web']);
    expect(messageOf(await previewApps({ base: 'HEAD' }), 'source-not-previewed')).toMatch(
      /^Application b: .*pass --branch/,
    );
    vi.stubEnv('GITHUB_BASE_REF', 'release');
    expect(changesOf(await previewApps({ base: 'HEAD' }))).toEqual(['update b/web']);
  });

  test('another repository is a gap when its revision moves, until --repo gives a checkout', async () => {
    const other = checkoutOf({ 'modules/a.yaml': network() });
    other.git('tag', 'v1');
    other.write('modules/a.yaml', network(OPEN));
    other.commit();
    other.git('tag', 'v2');
    const at = (targetRevision) =>
      app('shop', { repoURL: 'git@git.example.com:acme/modules.git', path: 'modules', targetRevision });
    const { write, previewApps } = checkoutOf({ 'apps/shop.yaml': at('v1') });
    expect(headlineOf(await previewApps())).toBe('ackord preview: no effect in AWS');
    write('apps/shop.yaml', at('v2'));
    expect(messageOf(await previewApps(), 'source-not-previewed')).toContain(
      '--repo git@git.example.com:acme/modules.git=DIR',
    );
    expect(risksOf(await previewApps({ repo: { 'https://git.example.com/acme/modules': other.path } }))).toEqual(
      OPENED,
    );
    const excluded = await previewApps({ excludeApp: ['sh*'] });
    expect([risksOf(excluded), headlineOf(excluded)]).toEqual([
      [],
      'ackord preview: no effect in AWS from what was previewed',
    ]);
  });

  test('a fork or a mirror does not pass for another repository', async () => {
    const { git, write, previewApps, path } = checkoutOf({
      'net/a.yaml': network(),
      'apps/a.yaml': app('a', { path: 'net' }),
    });
    git('remote', 'set-url', 'origin', 'https://git.example.com/fork/infra.git');
    write('net/a.yaml', network(OPEN));
    expect(risksOf(await previewApps())).toEqual(GAP);
    expect(risksOf(await previewApps({ repo: { [ORIGIN]: path } }))).toEqual(OPENED);
    git('remote', 'remove', 'origin');
    expect(risksOf(await previewApps())).toEqual(OPENED);
  });

  test('a submodule is read at the commit that each side records', async () => {
    const inner = checkoutOf({ 'a.yaml': network() });
    const { git, commit, write, previewApps } = checkoutOf({ 'apps/a.yaml': app('a', { path: 'net' }) });
    git('submodule', 'add', inner.path, 'net');
    commit();
    write('net/a.yaml', network(OPEN));
    expect(changesOf(await previewApps())).toEqual(['update a/web']);
    git('-C', 'net', 'commit', '--all', '--message=Open');
    git('add', 'net');
    git('submodule', 'deinit', '--force', 'net');
    expect(messageOf(await previewApps(), 'source-not-previewed')).toContain('git submodule update');
  });
});

describe('Applications', () => {
  test('give paths, parameters, namespaces and clusters on each side', async () => {
    const chart = (block) => ({ path: 'chart', helm: { parameters: [{ name: 'block', value: block }] } });
    const to = (name) => ({ destination: { name } });
    const { write, remove, previewApps } = checkoutOf({
      ...chartOf('chart', fromValues),
      'plain/vpc.yaml': toYaml(vpc()),
      'apps/prod.yaml': app('shop', chart('192.0.2.0/24'), to('prod')),
      'apps/test.yaml': app('shop', chart('192.0.2.0/24'), to('test')),
      'apps/cascades.yaml': app('old', { path: 'plain' }, { ...to('prod'), ...cascading }),
      'apps/orphans.yaml': app('kept', { path: 'plain' }, to('prod')),
      'apps/moves.yaml': app('moved', { path: 'plain' }, { ...to('prod'), ...cascading }),
    });
    write('apps/test.yaml', app('shop', chart(OPEN), to('test')));
    write('apps/new.yaml', app('new', { path: 'added' }, to('prod')));
    write('apps/moves.yaml', app('moved', { path: 'plain' }, { ...to('test'), ...cascading }));
    write('added/vpc.yaml', toYaml(vpc({ cidrBlocks: ['10.9.0.0/16'] })));
    for (const name of ['cascades', 'orphans']) remove(`apps/${name}.yaml`);
    const report = await previewApps();
    expect(changesOf(report).sort()).toEqual([
      'prod create new/main',
      'prod delete old/main',
      'prod retain kept/main',
      'prod retain moved/main',
      'test create moved/main',
      'test update shop/web',
    ]);
    expect(report.programs?.helm).toMatch(/^v\d/);
    expect(messageOf(await previewApps({ app: ['apps/typo.yaml'] }), 'preview-failed')).toContain('does not exist');
  });

  test('are followed through Helm and Kustomize parents, from --app or from a directory', async () => {
    const root = application('root', { path: 'teams' }, cascading);
    const { write, remove, git, previewApps, path } = checkoutOf({
      'apps/root.yaml': toYaml(root),
      ...chartOf(
        'teams',
        toYaml(root) +
          `{{ if .Values.shop }}\n${app('team', { path: 'team' }, { finalizers: ['{{ .Values.finalizer }}'] })}{{ end }}`,
      ),
      'teams/values.yaml': `{shop: true, finalizer: ${FINALIZER}}`,
      'team/kustomization.yaml':
        'resources: [shop.yaml]\npatches: [{target: {name: shop}, patch: "- {op: replace, path: /spec/source/path, value: net}"}]',
      'team/shop.yaml': app('shop', { path: 'unpatched' }, cascading),
      'net/a.yaml': network(),
    });
    write('net/a.yaml', network(OPEN));
    for (const app of [['apps'], ['teams'], ['.'], ['apps', 'team/shop.yaml']]) {
      expect([app, trafficOf(await previewApps({ app }))]).toEqual([
        app,
        ['web opens ingress tcp 22: 0.0.0.0/0 except 10.0.0.0/8'],
      ]);
    }
    expect(risksOf(await preview(`${path}/apps`, { base: 'main' }))).toEqual(OPENED);

    git('checkout', '.');
    write('teams/values.yaml', 'shop: false');
    expect(changesOf(await previewApps()).sort()).toEqual(['delete shop/main', 'delete shop/web']);
    // Without the parent's finalizer, the child stays in Argo CD and goes on syncing.
    write('teams/values.yaml', '{shop: true, finalizer: other}');
    git('commit', '--all', '--message=Keep');
    write('teams/values.yaml', 'shop: false');
    write('net/a.yaml', network(OPEN));
    expect(changesOf(await previewApps())).toEqual(['update shop/web']);
    remove('net');
    expect(messageOf(await previewApps(), 'invalid-manifest')).toContain(
      'Application shop: net does not exist at main',
    );
  });

  test('that their parent may not prune outlive their manifest', async () => {
    const kept = { ...cascading, annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } };
    const children = toYaml(
      application('kept', { path: 'net' }, kept),
      application('gone', { path: 'net' }, cascading),
    );
    const { write, previewApps } = checkoutOf({
      'apps/a.yaml': app('root', { path: 'root' }),
      'root/a.yaml': children,
      'net/a.yaml': toYaml(vpc()),
    });
    write('root/a.yaml', toYaml(configMap('nothing')));
    expect(changesOf(await previewApps())).toEqual(['delete gone/main']);
  });

  test('take a chart from a Helm repository, with $values from Git', async () => {
    const charts = repositoryOf(chartOf('chart', fromValues));
    execFileSync('sh', ['-c', 'helm package chart && helm repo index .'], { cwd: charts.path });
    const asked: string[] = [];
    const server = createServer(
      ({ url = '' }, response) => (asked.push(url), response.end(readFileSync(charts.path + url))),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const chart = {
      repoURL: `http://127.0.0.1:${server.address().port}`,
      chart: 'chart',
      targetRevision: '1.0.0',
      helm: { valueFiles: ['$values/env/prod.yaml'] },
    };
    const { write, previewApps } = checkoutOf({
      'apps/a.yaml': app('a', [chart, { ref: 'values' }]),
      'env/prod.yaml': '# Offices\nblock: 192.0.2.0/24',
    });
    expect([risksOf(await previewApps()), asked]).toEqual([[], []]);
    write('env/prod.yaml', `# Offices\nblock: ${OPEN}`);
    expect((await previewApps()).findings).toMatchObject([
      { code: 'opened-to-internet', file: 'env/prod.yaml', line: 2 },
    ]);
    await once(server.close(), 'close');
    expect(risksOf(await previewApps())).toEqual(GAP);
  });

  test.each([
    [
      'a Kustomize base',
      { 'app/kustomization.yaml': 'resources: [../base]', 'base/kustomization.yaml': 'resources: [a.yaml]' },
      'base/a.yaml',
    ],
    [
      'a local dependency',
      {
        'app/Chart.yaml':
          '{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: chart, version: 1.0.0, repository: "file://../lib"}]}',
        ...chartOf('lib', ''),
      },
      'lib/templates/all.yaml',
    ],
    ['a file that a template reads', chartOf('app', '{{ .Files.Get "data/a.yaml" }}'), 'app/data/a.yaml'],
    ['the target of a link', { 'app/other.yaml': toYaml(configMap('other')) }, 'linked/a.yaml'],
  ])('change with %s', async (_, files, edited) => {
    const { write, commit, previewApps, path } = checkoutOf({
      ...files,
      [edited]: network(),
      'apps/a.yaml': app('a', { path: 'app' }),
    });
    if (edited.startsWith('linked')) symlinkSync(`../${edited}`, `${path}/app/a.yaml`);
    commit();
    write(edited, network(OPEN));
    expect(changesOf(await previewApps())).toEqual(['update a/web']);
  });

  test("take the overrides in their source's directory", async () => {
    const { write, previewApps } = checkoutOf({
      ...chartOf('chart', fromValues),
      'chart/.argocd-source.yaml': 'helm: {valuesObject: {block: 192.0.2.0/24}}',
      'apps/a.yaml': app('a', { path: 'chart' }),
    });
    write('chart/.argocd-source-a.yaml', `helm: {valuesObject: {block: ${OPEN}}}`);
    expect(risksOf(await previewApps())).toEqual(OPENED);
  });

  test('that are unchanged are rendered only where they bear on the change', async () => {
    const shared = { vpcRef: ref('main', 'net') };
    const office = (...blocks) => toYaml(prefixList('office', { entries: blocks.map((cidr) => ({ cidr })) }));
    const usesOffice = tcp(22, { prefixListIDs: [{ prefixListRef: ref('office', 'lists') }] });
    const { write, git, remove, previewApps } = checkoutOf({
      'apps/all.yaml': toYaml(
        ...['net', 'lists', 'shop', 'zones', 'bystander'].map((name) => application(name, { path: name })),
      ),
      'net/a.yaml': toYaml(vpc()),
      'lists/a.yaml': office('192.0.2.0/24'),
      'shop/a.yaml': toYaml(securityGroup('web', { ...shared, ingressRules: [usesOffice] })),
      'zones/a.yaml': toYaml(subnet('a', shared)),
      'bystander/kustomization.yaml': 'resources: [a.yaml]',
      'bystander/a.yaml': toYaml(securityGroup('idle', shared)),
    });
    write('lists/a.yaml', office('192.0.2.0/24', OPEN));
    const listEdit = await previewApps();
    expect([messageOf(listEdit, 'opened-to-internet'), listEdit.programs]).toEqual([
      expect.stringContaining('shop/web'),
      undefined,
    ]);
    git('checkout', '.');
    write('shop/b.yaml', toYaml(subnet('b', shared), securityGroup('twin', { ...shared, name: 'idle' })));
    expect(risksOf(await previewApps())).toEqual(['error subnets-overlap', 'error wave-stalls']);
    remove('shop/b.yaml');
    write('net/a.yaml', toYaml(configMap('nothing')));
    expect(messageOf(await previewApps(), 'deleted-but-referenced')).toContain('bystander/idle');
  });

  test('that declare one object for one cluster are an error', async () => {
    const { write, previewApps } = checkoutOf({
      'apps/dev/a.yaml': app('a', { path: 'dev' }),
      'apps/prod/a.yaml': app('a', { path: 'prod' }),
      'dev/a.yaml': network(),
      'prod/a.yaml': network(),
    });
    write('prod/a.yaml', network(OPEN));
    expect(messageOf(await previewApps(), 'source-not-previewed')).toContain('different instances of Argo CD');
    expect(risksOf(await previewApps({ app: ['apps/prod'] }))).toEqual(OPENED);
    expect(messageOf(await previewApps({ app: ['apps/dev'] }), 'left-out')).toContain(
      'read by none of the Applications: prod/a.yaml',
    );
  });
});

describe('failing closed', () => {
  test('a source that does not render is an error only if it changes and could be ours, and hides no other', async () => {
    const { write, previewApps } = checkoutOf({
      'apps/all.yaml': toYaml(
        ...['a', 'broken', 'workload'].map((name) => application(name, { path: name })),
        application('foreign', { path: 'foreign', plugin: { name: 'cdk8s' } }),
      ),
      'a/a.yaml': network(),
      'broken/a.yaml': network('nowhere'),
      'workload/a.yaml': toYaml(configMap('a')),
      'foreign/main.py': 'one',
    });
    write('a/a.yaml', network(OPEN));
    write('workload/a.yaml', 'apiVersion: v1\nkind: [\nmetadata: {}');
    expect(risksOf(await previewApps())).toEqual(OPENED);
    write('foreign/main.py', 'two');
    write('broken/a.yaml', network('elsewhere'));
    const report = await previewApps();
    expect([risksOf(report), changesOf(report)]).toEqual([
      ['error invalid-manifest', ...GAP, ...OPENED],
      ['update a/web'],
    ]);
    expect(headlineOf(report)).toBe('ackord preview: incomplete, 2 errors, 1 warning');
  });

  test('an Application that loses its source is an error, and one with a hydrator is read from its dry source', async () => {
    const {
      spec: { source, ...spec },
      ...rest
    } = application('a', { path: 'net' }, cascading);
    const { write, previewApps } = checkoutOf({
      'apps/a.yaml': toYaml({ ...rest, spec: { ...spec, sourceHydrator: { drySource: source } } }),
      'net/a.yaml': network(),
    });
    write('net/a.yaml', network(OPEN));
    expect(changesOf(await previewApps())).toEqual(['update a/web']);
    write('apps/a.yaml', toYaml({ ...rest, spec }));
    expect(await previewApps()).toMatchObject({ changes: [], findings: [{ code: 'invalid-manifest' }] });
  });

  test('a parent that breaks does not pass for the deletion of its children', async () => {
    const { write, previewApps } = checkoutOf({
      'apps/a.yaml': app('root', { path: 'root' }),
      ...chartOf('root', app('a', { path: 'net' }, cascading)),
      'net/a.yaml': network(),
    });
    write('root/templates/all.yaml', '{{ fail "broken" }}');
    expect(await previewApps()).toMatchObject({ changes: [], findings: [{ code: 'invalid-manifest' }] });
  });

  test.each([
    ['manifest', 'net/a.yaml', network('nowhere')],
    ['Application', 'apps/a.yaml', app('a', { path: 'typo' })],
    ['file of Applications', 'apps/a.yaml', 'apiVersion: argoproj.io/v1alpha1\nkind: [\nmetadata: {}'],
  ])('the commit that mends a broken %s is compared with what Argo CD last applied', async (_, file, broken) => {
    const files = {
      'apps/a.yaml': app('a', { path: 'net' }),
      'net/a.yaml': network(),
      'net/b.yaml': toYaml(subnet('gone')),
    };
    const { write, remove, commit, git, previewApps, path } = checkoutOf(files);
    const good = git('rev-parse', '--short=12', 'HEAD');
    write(file, broken);
    commit();
    commit();
    write(file, files[file]);
    write('net/a.yaml', network(OPEN));
    remove('net/b.yaml');
    const report = await previewApps();
    expect([changesOf(report), risksOf(report)]).toEqual([
      ['update a/web', 'delete a/gone'],
      [...OPENED, 'warning resource-deleted', 'warning invalid-base'],
    ]);
    expect(messageOf(report, 'invalid-base')).toContain(`compared with ${good}`);
    expect(changesOf(await preview(`${path}/net`, { base: 'main' }))).toEqual([
      'update default/web',
      'delete default/gone',
    ]);
  });

  test('a chart or a values file that is new is all creates', async () => {
    const { write, path, commit } = checkoutOf({ 'README.md': '' });
    for (const [name, text] of Object.entries(chartOf('chart', fromValues))) write(name, text);
    for (const name of ['dev', 'prod']) {
      write(`chart/${name}.yaml`, 'block: 192.0.2.0/24');
      const report = await preview(`${path}/chart`, { base: 'main', param: [`helm-value-files=${name}.yaml`] });
      expect([changesOf(report).sort(), risksOf(report)]).toEqual([['create default/main', 'create default/web'], []]);
      commit();
    }
  });

  test('a selection that holds nothing is an error', async () => {
    const { path, previewApps } = checkoutOf({ 'apps/notes.yaml': 'a: b', 'net/a.yaml': network() });
    expect(messageOf(await preview(path, { base: 'main' }), 'preview-failed')).toContain('recurse=true');
    expect(messageOf(await previewApps(), 'preview-failed')).toContain('no Argo CD Application');
  });

  test('a parent that is out of reach is a gap when files that nothing else reads change', async () => {
    const root = app(
      'root',
      { repoURL: 'https://git.example.com/acme/bootstrap', path: 'root' },
      { destination: { namespace: 'argocd' } },
    );
    const { write, previewApps } = checkoutOf({ 'apps/root.yaml': root, 'net/a.yaml': network() });
    write('README.md', 'Words');
    expect(risksOf(await previewApps())).toEqual([]);
    write('net/a.yaml', network(OPEN));
    expect(messageOf(await previewApps(), 'source-not-previewed')).toContain(
      'may make Applications that read net/a.yaml',
    );
  });
});

describe('ApplicationSets', () => {
  const directories = [{ git: { repoURL: ORIGIN, revision: 'HEAD', directories: [{ path: 'envs/*' }] } }];
  const perDirectory = application('{{path.basename}}', { path: '{{path}}' });

  test.each([
    [{}, ['create new/main', 'delete old/main']],
    [{ preserveResourcesOnDeletion: true }, ['create new/main', 'retain old/main']],
  ])('add and remove Applications with their directories, under %j', async (syncPolicy, expected) => {
    const { write, remove, previewApps } = checkoutOf({
      'apps/set.yaml': toYaml(applicationSet(directories, perDirectory, { syncPolicy })),
      'envs/old/a.yaml': toYaml(vpc()),
    });
    remove('envs/old');
    write('envs/new/a.yaml', toYaml(vpc()));
    expect(changesOf(await previewApps())).toEqual(expected);
  });

  test('that may not delete leave an Application as it is', async () => {
    const set = (...names) =>
      toYaml(
        applicationSet(
          [{ list: { elements: names.map((name) => ({ name })) } }],
          application('{{name}}', { path: 'net' }),
          { syncPolicy: { applicationsSync: 'create-update' } },
        ),
      );
    const { write, previewApps } = checkoutOf({ 'apps/set.yaml': set('a', 'b'), 'net/a.yaml': network() });
    write('apps/set.yaml', set('a'));
    expect(changesOf(await previewApps())).toEqual([]);
  });

  test('that may only create keep the first version of an Application', async () => {
    const set = (path) =>
      toYaml(
        applicationSet([{ list: { elements: [{ path }] } }], application('a', { path: '{{path}}' }), {
          syncPolicy: { applicationsSync: 'create-only' },
        }),
      );
    const { write, previewApps } = checkoutOf({
      'apps/set.yaml': set('net'),
      'net/a.yaml': network(),
      'open/a.yaml': network(OPEN),
    });
    write('apps/set.yaml', set('open'));
    write('net/b.yaml', toYaml(subnet('new')));
    expect(changesOf(await previewApps())).toEqual(['create a/new']);
  });

  test('over clusters are a gap when what they could read changes, until their Applications are given', async () => {
    const set = (path) => toYaml(applicationSet([{ clusters: {} }], application('net-{{name}}', { path })));
    const generated = (path) =>
      JSON.stringify({ kind: 'List', items: [application('net-prod', { path }), application('unrelated', { path })] });
    const { write, previewApps } = checkoutOf({
      'apps/set.yaml': set('envs/{{name}}'),
      'envs/prod/kustomization.yaml': 'resources: [../../base]',
      'base/kustomization.yaml': 'resources: [a.yaml]',
      'base/a.yaml': network(),
      'other/a.yaml': network('192.0.2.0/24'),
      'generated.json': generated('envs/prod'),
    });
    write('README.md', 'Words');
    expect(risksOf(await previewApps())).toEqual([]);
    write('base/a.yaml', network(OPEN));
    expect(messageOf(await previewApps(), 'source-not-previewed')).toMatch(
      /clusters generator.*--generated.*--live.*--exclude-app set/,
    );
    const given = { generated: ['generated.json'] };
    expect(changesOf(await previewApps(given))).toEqual(['update net-prod/web']);
    write('apps/set.yaml', set('other'));
    expect(messageOf(await previewApps(given), 'source-not-previewed')).toContain('from before this change');
    write('generated.json', generated('other'));
    expect(trafficOf(await previewApps(given))).toEqual(['web opens ingress tcp 22: 192.0.2.0/24']);
  });

  test('give their objects to a command without a base', async () => {
    const { path } = checkoutOf({
      'apps/set.yaml': toYaml(applicationSet(directories, perDirectory)),
      'envs/a/a.yaml': network(),
      'envs/b/a.yaml': network('nowhere'),
    });
    const { clusters, problems } = await renderSelection(path, { app: [`${path}/apps`] });
    expect(clusters.flatMap(({ objects }) => objects.map(({ namespace, name }) => `${namespace}/${name}`))).toEqual([
      'a/main',
      'a/web',
    ]);
    expect(problems).toMatchObject([{ severity: 'error', file: 'envs/b/a.yaml' }]);
  });
});

test('a change to a shared base is shown once, with the environments in which it differs', async () => {
  const environments = ['dev', 'stage', 'prod'];
  const rules = (...more) => toYaml(vpc(), securityGroup('web', { ingressRules: [tcp(443, groups('web')), ...more] }));
  const values = (name) => ({
    path: 'chart',
    helm: { valuesObject: { office: name === 'prod' ? '192.0.2.0/24' : '198.51.100.0/24' } },
  });
  for (const destinationOf of [(name) => ({ name, namespace: 'net' }), () => ({})]) {
    const { write, previewApps } = checkoutOf({
      ...chartOf('chart', rules()),
      'apps/all.yaml': toYaml(
        ...environments.map((name) => application(name, values(name), { destination: destinationOf(name) })),
      ),
    });
    write('chart/templates/all.yaml', rules(tcp(22, cidrs(OPEN)), tcp(80, cidrs('{{ .Values.office }}'))));
    const report = await previewApps();
    const text = formatText(report, false);
    expect([report.traffic.length, risksOf(report).length, headlineOf(report)]).toEqual([
      6,
      3,
      'ackord preview: 1 warning',
    ]);
    expect(text).toMatch(/opened-to-internet: In dev, prod, stage: SecurityGroup (net\/)?web is opened/);
    const traffic = /Traffic\n.*\n((?: .*\n)+)/.exec(text)![1]!.trim().split('\n');
    expect(traffic).toHaveLength(3);
    expect(traffic.find((line) => line.includes('tcp 22'))).toContain('web in dev, prod, stage');
    expect(traffic.find((line) => line.includes('198.51'))).toContain('web in dev, stage');
    expect(traffic.find((line) => line.includes('192.0.2'))).toMatch(/prod\/web|web in prod/);
  }
});
