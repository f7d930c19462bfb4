import type { Resource } from '../../core/analysis/inventory.ts';
import { changesBetween, MOST_PAIRS, type NetworkChanges } from '../../core/network/changes.ts';
import type { Host } from '../../core/network/ends.ts';
import { exposureOf, type Exposure } from '../../core/network/exposure.ts';
import { faultsOf } from '../../core/network/faults.ts';
import { describeServices } from '../../core/network/ports.ts';
import type { Revisions, Site } from '../../core/network/sites.ts';
import { asSet, compact, groupedBy, listed, sameValue } from '../../core/values.ts';
import type { Code } from '../codes.ts';
import { generalFinding } from '../findings.ts';
import type { Finding } from '../report.ts';
import type { Networks } from './networks.ts';
import { rowsOf, type Grouped, type PathChange } from './rows.ts';

/** Makes a finding about an object, or about the network as a whole. */
type Find = (code: Code, message: string, resource?: Resource<unknown>) => Finding;

/** The paths that a change gains and loses, and what it leaves that cannot work. */
export function explainPaths(
  networks: Networks,
  { changed, hosts, cluster }: { changed: Set<string>; hosts: Host[]; cluster: string | undefined },
): { paths: PathChange[]; findings: Finding[] } {
  const find: Find = (code, message, resource) => {
    const object =
      resource && compact({ kind: resource.kind, namespace: resource.namespace, name: resource.name, cluster });
    const text = cluster ? `In ${cluster}: ${message}` : message;
    return compact({ ...generalFinding(code, text), object, ...resource?.origin?.() });
  };
  const revisions = { ...networks, changed, hosts };
  const changes = changesBetween(revisions);
  // Nothing can be said of a new end's paths while they are unknown.
  const told = changes.shifts.filter(({ certain, from, to }) => certain || (from.before && to.before));
  const grouped = rowsOf(told, cluster);
  const tooMany = `More than ${MOST_PAIRS} pairs of ends are affected. Paths with the internet are all shown, but not all others.`;
  const findings = [
    ...exposures(revisions, changes, find),
    ...losses(grouped, find),
    ...unanswered(changes, find),
    ...(changed.size > 0 ? newFaults(networks, find) : []),
    ...(changes.incomplete ? [find('assumed', tooMany)] : []),
  ];
  return { paths: grouped.map(({ row }) => row), findings };
}

function exposures(revisions: Revisions, { touched, internet }: NetworkChanges, find: Find): Finding[] {
  const findings = touched.flatMap((site): Finding | [] => {
    const exposure = site.type === 'subnet' ? undefined : exposureOf(revisions, internet, site);
    if (!exposure || !isNews(site, exposure)) return [];
    const { services, answer, cause } = exposure;
    const ports = describeServices(services);
    const resource = site.resource ?? cause?.resource;
    if (answer === 'no') {
      const message = `${site.title} joins a group that is open to the internet on ${ports}, though no path leads there now.`;
      return { ...find('opened-to-internet', message, resource), severity: 'note' };
    }
    const how = cause?.text ?? `it is in ${listed(site.after.groups?.map(({ title }) => title) ?? [])}`;
    return find(
      'opened-to-internet',
      `${site.title} ${answer === 'yes' ? 'is' : 'may be'} opened to the internet on ${ports}: ${how}.`,
      resource,
    );
  });
  return [...new Map(findings.map((found) => [found.message, found])).values()];
}

/** A group that opens has a finding of its own, and so has the group that a load balancer's controller manages. */
function isNews({ before, after, type }: Site, { answer, cause }: Exposure): boolean {
  if (after.addsRule) return false;
  if (!before) return type === 'resource';
  const [was, now] = [before, after].map(({ groups }) => groups?.map(({ id }) => id));
  return !sameValue(was, now) || (answer !== 'no' && cause?.check !== 'group');
}

/** Between subnets, an entry or a route that is taken away has a finding of its own. */
function losses(grouped: readonly Grouped[], find: Find): Finding[] {
  const lost = grouped.filter(
    ({ row, shifts }) =>
      row.effect === 'lost' &&
      row.certain &&
      shifts.some(
        ({ from, to, cause }) =>
          isWorkload(from) || isWorkload(to) || !['acl', 'no-route'].includes(cause?.check ?? ''),
      ),
  );
  return Array.from(
    groupedBy(lost, ({ row }) => row.cause),
    ([cause, same]) => {
      const shifts = same.flatMap((one) => one.shifts);
      const workloads = shifts.filter(({ from, to }) => isWorkload(from) && isWorkload(to));
      const pairs = [...workloads, ...shifts].map(
        ({ from, to, services }) => `${from.title} no longer reaches ${to.title} on ${describeServices(services)}`,
      );
      const [first, ...others] = new Set(pairs);
      const more =
        others.length > 0 ? `, and ${others.length} more ${others.length > 1 ? 'paths are' : 'path is'} lost` : '';
      return find('path-lost', `${first}${more}: ${cause}.`, shifts[0]?.cause?.resource);
    },
  );
}

function isWorkload({ type }: Site): boolean {
  return type === 'host' || type === 'resource';
}

function unanswered(changes: NetworkChanges, find: Find): Finding[] {
  return Array.from(
    groupedBy(changes.unanswered, ({ blocker }) => blocker.text),
    ([text, same]) => {
      const requests = asSet(
        same.map(({ from, to, services }) => `${describeServices(services)} from ${from.title} to ${to.title}`),
      );
      return find(
        'replies-blocked',
        `${text}, which drops the replies to ${listed(requests, 2)}.`,
        same[0]?.blocker.resource,
      );
    },
  );
}

function newFaults({ before, after }: Networks, find: Find): Finding[] {
  const faults = faultsOf(after);
  const old = new Set(faults.length > 0 ? faultsOf(before).map(({ code, resource }) => `${code} ${resource.id}`) : []);
  return faults
    .filter(({ code, resource }) => !old.has(`${code} ${resource.id}`))
    .map(({ code, resource, predicate }) => find(code, `${after.label(resource.id)} ${predicate}`, resource));
}
