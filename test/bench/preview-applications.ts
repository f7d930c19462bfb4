import { execFileSync } from 'node:child_process';
import { stringify } from 'yaml';
import { isolatedEnvironment } from '../sandbox/cli.ts';
import { ref, vpc } from '../sandbox/manifests.ts';
import { temporaryDirectory } from '../sandbox/process.ts';
import { sandboxTools, useTools } from '../sandbox/tools.ts';
import { groupOf, indexes } from './groups.ts';
import { median, seconds, type Figure } from './measure.ts';
import { cpuOfPreview } from './preview-growth.ts';

const COUNT = 200;
const URL = 'https://git.example.com/infrastructure.git';

/** Five groups in the VPC that all teams share. */
const groupsOf = (team: number, extra: number) =>
  indexes(5)
    .map((index) => stringify(groupOf(team * 5 + index, { vpcRef: ref('main', 'network') }, index === 0 ? extra : 0)))
    .join('---\n');

/** The files of one team's source. */
const LAYOUTS: Record<string, (groups: string) => Record<string, string>> = {
  plain: (groups) => ({ 'groups.yaml': groups }),
  Kustomize: (groups) => ({ 'groups.yaml': groups, 'kustomization.yaml': 'resources: [groups.yaml]' }),
  Helm: (groups) => ({ 'templates/groups.yaml': groups, 'Chart.yaml': '{apiVersion: v2, name: team, version: 1.0.0}' }),
};

const applicationOf = (name: string) =>
  stringify({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name },
    spec: {
      source: { repoURL: URL, targetRevision: 'main', path: name, plugin: { name: 'ackord' } },
      destination: { name: 'prod', namespace: name },
    },
  });

/** A checkout with an Application for the VPC and one for each team, in which the first team has added a rule. */
function repositoryOf(teams: number, layout: (groups: string) => Record<string, string>) {
  const directory = temporaryDirectory();
  const writeTeam = (team: number, extra: number) => {
    directory.write(`apps/team-${team}.yaml`, applicationOf(`team-${team}`));
    for (const [name, text] of Object.entries(layout(groupsOf(team, extra))))
      directory.write(`team-${team}/${name}`, text);
  };
  directory.write('apps/network.yaml', applicationOf('network'));
  directory.write('network/vpc.yaml', stringify(vpc()));
  for (const team of indexes(teams)) writeTeam(team, 0);
  const commit = 'git -c user.name=Bench -c user.email=bench@example.com commit --quiet --message=Start';
  const script = `git init --quiet --initial-branch=main && git remote add origin ${URL} && git add . && ${commit}`;
  execFileSync('sh', ['-c', script], { cwd: directory.path, env: isolatedEnvironment() });
  writeTeam(0, 1);
  return directory;
}

export async function previewApplications(): Promise<Figure[]> {
  useTools(sandboxTools);
  return Object.entries(LAYOUTS).map(([name, layout]) => {
    const repositories = [repositoryOf(1, layout), repositoryOf(COUNT, layout)];
    const rounds = indexes(Number(process.env.BENCH_ROUNDS ?? 5)).map(() =>
      repositories.map(({ path }) => cpuOfPreview(path, '--app=apps', '--base=main')),
    );
    const [alone, among] = [0, 1].map((index) => median(rounds.map((round) => round[index]!))) as [number, number];
    for (const repository of repositories) repository.remove();
    return {
      work: `Preview a change to one of ${COUNT} ${name} Applications in one VPC`,
      result: `${seconds(among)} of CPU, ${(among / alone).toFixed(1)} times that one alone (${seconds(alone)})`,
      target: 'at most 3 times',
      met: among <= 3 * alone,
    };
  });
}
