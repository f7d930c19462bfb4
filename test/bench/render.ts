import { spawnSync } from 'node:child_process';
import { CLI, isolatedEnvironment } from '../sandbox/cli.ts';
import { subnet, vpc } from '../sandbox/manifests.ts';
import { temporaryDirectory } from '../sandbox/process.ts';
import { sandboxTools, useTools } from '../sandbox/tools.ts';
import { groupOf, indexes, nameOf, writeGroups } from './groups.ts';
import { race, seconds, succeeded, type Figure } from './measure.ts';
import { RELEASE, releasedCli } from './released.ts';

function run(program: string, ...args: string[]) {
  const { status, stderr } = spawnSync(program, args, {
    env: isolatedEnvironment(),
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  return succeeded({ code: status, stderr });
}

export async function render(): Promise<Figure[]> {
  useTools(sandboxTools);
  const scratch = temporaryDirectory();
  const write = (name: string, objects: object[]) =>
    writeGroups((file, text) => scratch.write(file, text), name, objects);
  const groups = (count: number) => indexes(count).map((index) => groupOf(index));
  const rendering =
    (directory: string, ...options: string[]) =>
    () =>
      run(process.execPath, ...options, CLI, 'render', directory, '--output', 'json');
  const peakOf = (directory: string) => {
    const probe = scratch.write('peak.cjs', "process.on('exit', () => console.error(process.resourceUsage().maxRSS));");
    return Math.round(Number(rendering(directory, '--require', probe)().stderr) / 1024);
  };

  const [thousand, tenThousand, overlay] = [
    write('1k', groups(1000)),
    write('10k', groups(10_000)),
    write('overlay', groups(1000)),
  ];
  scratch.write(
    'overlay/kustomization.yaml',
    JSON.stringify({ resources: indexes(1000).map((index) => `${nameOf(index)}.yaml`) }),
  );
  const subnets = indexes(9).map((index) => subnet(`subnet-${index}`, { cidrBlock: `10.0.${index}.0/24` }));
  const app = write('app', [vpc(), ...subnets, ...groups(10)]);

  const released = await releasedCli();
  const [oursMs, releasedMs, kustomizeMs] = await race(
    9,
    rendering(thousand),
    () => run(process.execPath, released, 'render', thousand, '--output', 'json'),
    () => run('kustomize', 'build', overlay),
  );
  const [largeMs] = await race(3, rendering(tenThousand));
  const [appMs, bareMs] = await race(31, rendering(app), () => run(process.execPath, '-e', '0'));
  const [peak, largePeak] = [peakOf(thousand), peakOf(tenThousand)];
  scratch.remove();
  return [
    {
      work: 'Render 1,000 groups',
      result: `${seconds(oursMs)}, ${(oursMs / kustomizeMs).toFixed(2)} of \`kustomize build\` (${seconds(kustomizeMs)}); ${peak} MiB. ${RELEASE}: ${(releasedMs / kustomizeMs).toFixed(2)}`,
      target: 'at most 0.2',
      met: oursMs <= 0.2 * kustomizeMs,
    },
    {
      work: 'Render 10,000 groups',
      result: `${seconds(largeMs)}; ${largePeak} MiB`,
      target: 'at most 10 times the time and memory',
      met: largeMs <= 10 * oursMs && largePeak <= 10 * peak,
    },
    {
      work: 'Render 20 objects (a VPC, 9 subnets, 10 groups)',
      result: `${appMs.toFixed(0)} ms, ${(appMs / bareMs).toFixed(1)} times \`node -e 0\` (${bareMs.toFixed(0)} ms)`,
      target: 'at most 3 times',
      met: appMs <= 3 * bareMs,
    },
  ];
}
