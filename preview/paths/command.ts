import { Names } from '../../core/analysis/names.ts';
import type { Family } from '../../core/cidr.ts';
import { describeHop } from '../../core/network/describe.ts';
import { EndNames } from '../../core/network/end-names.ts';
import { pairsOf } from '../../core/network/judge.ts';
import { parsePort, portFix } from '../../core/network/ports.ts';
import { explainReach, type Reach } from '../../core/network/reach.ts';
import { union, type Ranges } from '../../core/traffic/ranges.ts';
import { show } from '../../core/values.ts';
import { printable } from '../../core/printable.ts';
import { hasErrors, type Problem } from '../../plugin/problems.ts';
import { inventoryOf } from '../../plugin/tests/inventory.ts';
import { readTests } from '../../plugin/tests/read.ts';
import { contextOf } from '../../plugin/tests/run.ts';
import type { SelectionFlags } from '../options.ts';
import { print, printProblems } from '../print.ts';
import { renderSelection, type Selected } from '../selection.ts';
import { declaredHosts } from './hosts.ts';

export interface ReachFlags extends SelectionFlags {
  from: string;
  to: string;
  port?: string[];
  family?: Family;
  format: 'text' | 'json';
}

const FEW_PAIRS = 8;

type Found = Reach & { cluster?: string };

/** Runs `ackord reach` and gives its exit code, which is 0 for any answer. */
export async function runReach(directory: string | undefined, flags: ReachFlags): Promise<number> {
  const { paths, problems } = await reach(directory, flags);
  printProblems(problems);
  if (hasErrors(problems)) return 1;
  await print(
    flags.format === 'json' ? `${JSON.stringify({ version: 1, paths }, undefined, 2)}\n` : formatReach(paths),
  );
  return 0;
}

export async function reach(
  directory: string | undefined,
  flags: Omit<ReachFlags, 'format'>,
): Promise<{ paths: Found[]; problems: Problem[] }> {
  const badPorts = (flags.port ?? [])
    .filter((text) => !parsePort(text))
    .map((text): Problem => ({
      severity: 'error',
      field: '--port',
      message: `${show(text)} is not a port`,
      fix: portFix(text),
    }));
  const { clusters, problems } =
    badPorts.length > 0 ? { clusters: [], problems: badPorts } : await renderSelection(directory, flags);
  if (hasErrors(problems)) return { paths: [], problems };
  // Of several clusters, those that have both ends answer.
  const answers = (clusters.length > 0 ? clusters : [{ objects: [] }]).map((cluster) => reachIn(cluster, flags));
  const answered = answers.filter((answer) => !hasErrors(answer.problems));
  const told = answered.length > 0 ? answered : answers.slice(0, 1);
  return {
    paths: told.flatMap(({ paths }) => paths),
    problems: [...problems, ...told.flatMap((answer) => answer.problems)],
  };
}

function reachIn(
  { cluster, objects }: Selected['clusters'][number],
  flags: Omit<ReachFlags, 'format'>,
): { paths: Found[]; problems: Problem[] } {
  const ofTests: Problem[] = [];
  const inventory = inventoryOf(objects);
  const hosts = declaredHosts(readTests(objects, ofTests), inventory);
  const context = contextOf(undefined, new Names(inventory));
  const ends = new EndNames(new Map(hosts.map((host) => [host.name, host])), context);
  const [from, to] = (['from', 'to'] as const).map((side) => ends.read(flags[side], [`--${side}`], 'unknown'));
  const problems = [
    ...ofTests,
    ...context.report.problems.map(({ path, ...rest }) => ({ ...rest, field: path.join() })),
  ];
  if (!from || !to) return { paths: [], problems };
  const servicesIn = (family: Family): Ranges =>
    union((flags.port ?? ['all']).flatMap((text) => parsePort(text, family) ?? []));
  const claim = { from, to, family: flags.family, services: { IPv4: servicesIn('IPv4'), IPv6: servicesIn('IPv6') } };
  if (pairsOf(claim).length === 0) {
    const fix = 'make one of them a host, or a range of a subnet';
    problems.push({ severity: 'error', message: 'neither end is in a VPC that the manifests declare', fix });
  }
  return {
    paths: explainReach(ends.network, claim, flags.port !== undefined).map((path) => ({ ...path, cluster })),
    problems,
  };
}

export function formatReach(paths: readonly Found[]): string {
  if (paths.length === 0) return 'There is no path: the ends have no address family in common.\n';
  const paragraphs = paths.map(({ between, family, byPublicAddress, cluster, shown, hops, ...ports }) => [
    ...between.slice(0, FEW_PAIRS).map(({ from, to }) => `${from} -> ${to}`),
    ...(between.length > FEW_PAIRS ? [`and ${between.length - FEW_PAIRS} more`] : []),
    `  over ${family}${byPublicAddress ? ', by its public address' : ''}${cluster ? `, in ${cluster}` : ''}`,
    `  reachable: ${ports.reachable ?? 'nothing'}`,
    ...(ports.unknown ? [`  unknown: ${ports.unknown}`] : []),
    ...(ports.partly ? [`  at most from some source ports, or with no reply: ${ports.partly}`] : []),
    `  hops for ${shown}:`,
    ...hops.map((hop) => `    ${describeHop(hop, hop.place)}`),
  ]);
  return `${paragraphs.map((lines) => lines.map(printable).join('\n')).join('\n\n')}\n`;
}
