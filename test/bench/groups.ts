import { stringify } from 'yaml';
import { cidrs, securityGroup, tcp } from '../sandbox/manifests.ts';

export const indexes = (count: number) => Array.from({ length: count }, (_, index) => index);
export const nameOf = (index: number) => `group-${String(index).padStart(5, '0')}`;

/** Ten rules, and `extra` more as an edit. */
export const rulesOf = (index: number, extra = 0) =>
  indexes(10 + extra).map((rule) => ({ port: 8000 + rule, cidr: `10.${rule}.${index % 256}.0/24` }));

export function groupOf(index: number, place: object = {}, extra = 0) {
  const ingressRules = rulesOf(index, extra).map(({ port, cidr }) => tcp(port, cidrs(cidr)));
  return securityGroup(nameOf(index), { ingressRules, ...place });
}

/** One block-style YAML file for each group, as people keep them. Returns the directory. */
export function writeGroups(write: (name: string, text: string) => string, directory: string, groups: any[]): string {
  const paths = groups.map((group) => write(`${directory}/${group.metadata.name}.yaml`, stringify(group)));
  return paths[0]!.slice(0, paths[0]!.lastIndexOf('/'));
}
