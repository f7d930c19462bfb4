import { posix } from 'node:path';
import { listed } from '../../core/values.ts';
import { generalFinding } from '../findings.ts';
import type { Finding } from '../report.ts';
import type { Tree } from '../repository/tree.ts';
import { contentsOf } from './contents.ts';
import { located, withWayOut } from './gaps.ts';
import { InputFinder, isPackageFile } from './inputs.ts';
import type { Renders } from './side-render.ts';

const OUR_GROUPS = /(ec2|wafv2)\.services\.k8s\.aws\//;

/** Changed files that look like ours and that no known source reads. An Application that is out of sight may. */
export function unreadFindings({ base, head }: Renders, changed: ReadonlySet<string>): Finding[] {
  const trees = [head.side.tree, base.side.tree];
  const inputs = [...base.members, ...head.members]
    .flatMap(({ source }) => source.inputs())
    .filter(({ isHere }) => isHere);
  const read = new Set(inputs.flatMap(({ files }) => files));
  const pinned = inputs.filter(({ tree }) => !trees.includes(tree));
  const awaitsPromotion = new Set(pinned.flatMap(({ files }) => files.map((file) => posix.dirname(file))));
  const unread = [...changed]
    .filter((file) => /\.(ya?ml|json|tpl)$/.test(file) && !read.has(file) && !awaitsPromotion.has(posix.dirname(file)))
    .filter((file) => trees.some((tree) => looksOurs(file, tree)));
  const [file] = unread;
  if (file === undefined) return [];
  const hiding = head.members.find((member) => member.source.contents.applications && head.outcomeOf(member)?.failure);
  const problem = head.outcomeOf(hiding)?.problems.find(({ severity }) => severity === 'error');
  if (!hiding || !problem) {
    return [
      { ...generalFinding('left-out', `Changed, and read by none of the Applications: ${listed(unread)}.`), file },
    ];
  }
  const message = `it may make Applications that read ${listed(unread)}, and ${problem.message}`;
  return [located('source-not-previewed', withWayOut({ ...problem, message }, hiding), hiding)];
}

/** By its own text, or by that of the chart or kustomization that it lies in. */
function looksOurs(file: string, tree: Tree): boolean {
  if (!tree.files.has(file)) return false;
  const finder = new InputFinder(tree);
  finder.add(file);
  const ancestors = file.split('/').map((_, index, segments) => segments.slice(0, index).join('/') || '.');
  const holder = ancestors.findLast((directory) =>
    tree.filesAt(directory).some((other) => isPackageFile(other) && posix.dirname(other) === directory),
  );
  if (holder) finder.addSource(holder, {});
  return OUR_GROUPS.test(contentsOf([{ tree, isHere: true, files: [...finder.files] }], '', false).text);
}
