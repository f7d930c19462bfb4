import { vpc } from '../sandbox/manifests.ts';
import { startSandbox, type Sandbox } from '../sandbox/sandbox.ts';
import { until } from '../sandbox/wait.ts';
import { allSynced, PATIENT, startAsShipped } from './fleet.ts';
import { groupOf, indexes, writeGroups } from './groups.ts';
import { inParallel, race, seconds, succeeded, timed, usageOf, type Figure } from './measure.ts';
import { terraformFor } from './terraform.ts';

const COUNT = 200;

type Terraform = Awaited<ReturnType<typeof terraformFor>>;

async function callsDuring({ proxy }: Sandbox, action: () => unknown) {
  const since = proxy.calls.length;
  const elapsed = await timed(action);
  return { elapsed, calls: proxy.calls.length - since };
}

async function create(sandbox: Sandbox, terraform: Terraform): Promise<Figure> {
  const controller = await startAsShipped(sandbox);
  await sandbox.kube.converge(vpc());
  const ours = await callsDuring(sandbox, async () => {
    await inParallel(indexes(COUNT), (index) => sandbox.kube.apply(groupOf(index)));
    await until('the writes', () => sandbox.proxy.writes().length >= 3 * COUNT, PATIENT);
    await allSynced(sandbox);
  });
  const { cpuMs } = usageOf(controller);
  await controller.stop();
  const theirs = await callsDuring(sandbox, () => terraform('apply', '-auto-approve'));
  return {
    work: 'Create 200 groups',
    result: `${ours.calls} AWS calls in ${seconds(ours.elapsed)} (paced; ${seconds(cpuMs)} of CPU). Terraform: ${theirs.calls} calls in ${seconds(theirs.elapsed)}`,
    target: 'at most 900 calls',
    met: ours.calls <= 900,
  };
}

async function preview(sandbox: Sandbox, terraform: Terraform): Promise<Figure[]> {
  const side = (name: string, edits: number) => {
    const groups = indexes(COUNT).map((index) => groupOf(index, {}, index === 0 ? edits : 0));
    return writeGroups((file, text) => sandbox.scratch.write(file, text), name, [vpc(), ...groups]);
  };
  const args = ['preview', side('head', 1), '--base', side('base', 0), '-n', sandbox.namespace, '--format', 'json'];
  const run = async (...more: string[]) => {
    const { changes } = JSON.parse(succeeded(await sandbox.run([...args, ...more])).stdout);
    if (changes.length !== 1) throw new Error(`the preview shows ${changes.length} changes, not 1`);
  };
  const live = () => run('--live', '--cluster-id', 'sandbox');
  const { calls } = await callsDuring(sandbox, live);
  const [offlineMs, unrefreshedMs, liveMs, planMs] = (await race(
    3,
    run,
    () => terraform('plan', '-refresh=false'),
    live,
    () => terraform('plan'),
  )) as number[];
  const compare = (ours: number, theirs: number, peer: string) =>
    `${seconds(ours)}, ${(theirs / ours).toFixed(1)} times faster than \`${peer}\` (${seconds(theirs)})`;
  return [
    {
      work: 'Preview 200 groups offline',
      result: compare(offlineMs, unrefreshedMs, 'terraform plan -refresh=false'),
      target: 'at least 30 times',
      met: unrefreshedMs >= 30 * offlineMs,
    },
    {
      work: 'Preview 200 groups live',
      result: `${compare(liveMs, planMs, 'terraform plan')}; ${calls} AWS calls`,
      target: 'at least 5 times; at most 10 calls',
      met: planMs >= 5 * liveMs && calls <= 10,
    },
  ];
}

export async function againstTerraform(): Promise<Figure[]> {
  const sandbox = await startSandbox();
  try {
    const terraform = await terraformFor(sandbox, COUNT);
    return [await create(sandbox, terraform), ...(await preview(sandbox, terraform))];
  } finally {
    await sandbox.close();
  }
}
