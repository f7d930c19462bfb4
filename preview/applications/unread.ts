import { posix } from 'node:path';
import { listed } from '../../core/values.ts';
import { generalFinding } from '../findings.ts';
import type { Finding } from '../report.ts';
import { changedFiles, type Tree } from '../repository/tree.ts';
import { contentsOf } from './contents.ts';
import { located, withWayOut } from './gaps.ts';
import { InputFinder, isPackageFile } from './inputs.ts';
import type { Member, Renders } from './side-render.ts';
import type { Inputs } from './unit.ts';

const OUR_GROUPS = /(ec2|wafv2)\.services\.k8s\.aws\//;

/** Changed files that look like ours and that no known source reads. An Application that is out of sight may. */
export function unreadFindings(renders: Renders, changed: ReadonlySet<string>): Finding[] {
  const { head } = renders;
  const hiding = head.members.find((member) => member.source.contents.applications && head.outcomeOf(member)?.failure);
  const problem = head.outcomeOf(hiding)?.problems.find(({ severity }) => severity === 'error');
  if (!hiding || !problem) {
    const strays = straysAmong(changed, renders);
    const message = `Changed, and read by none of the Applications: ${listed(strays)}.`;
    return strays.length > 0 ? [{ ...generalFinding('left-out', message), file: strays[0] }] : [];
  }
  const unread = unreadAmong(changed, renders).filter((file) =>
    treesOf(renders).some((tree) => mayBeSettings(file, tree) || looksOurs(file, tree)),
  );
  const message = `it may make Applications that read ${listed(unread)}, and ${problem.message}`;
  return unread.length > 0
    ? [located('source-not-previewed', withWayOut({ ...problem, message }, hiding), hiding)]
    : [];
}

/** Whether a file of ours changes that no known source reads, so that the sources that are not at hand are worth a look. */
export function hasStrays(renders: Renders): boolean {
  const { base, head } = renders;
  if (!head.members.some(({ source }) => source.contents.unknown)) return false;
  return straysAmong(changedFiles(base.side.tree, head.side.tree), renders).length > 0;
}

function treesOf({ base, head }: Renders): Tree[] {
  return [head.side.tree, base.side.tree];
}

function inputsOf(members: readonly Member[]): Inputs[] {
  return members.flatMap(({ source }) => source.inputs()).filter(({ isHere }) => isHere);
}

/** What a source reads at a tag is not the file that changes. */
function unreadAmong(changed: ReadonlySet<string>, { base, head }: Renders): string[] {
  const moving = [
    ...inputsOf(head.members).filter(({ tree }) => tree === head.side.tree),
    ...inputsOf(base.members.filter((member) => !head.shares(member))).filter(({ tree }) => tree === base.side.tree),
  ];
  const read = new Set(moving.flatMap(({ files }) => files));
  return [...changed].filter((file) => /\.(ya?ml|json|tpl)$/.test(file) && !read.has(file));
}

/** The unread files that look like ours, less those that a promotion will bring. */
function straysAmong(changed: ReadonlySet<string>, renders: Renders): string[] {
  const { head } = renders;
  const trees = treesOf(renders);
  const pinned = inputsOf(head.members).filter(({ tree }) => tree !== head.side.tree);
  const awaitsPromotion = new Set(pinned.flatMap(({ files }) => files.map((file) => posix.dirname(file))));
  return unreadAmong(changed, renders).filter(
    (file) => !awaitsPromotion.has(posix.dirname(file)) && trees.some((tree) => looksOurs(file, tree)),
  );
}

/** Nothing in a values file, or in a generator's, tells what it is for. Hidden files are those of tools and of CI. */
function mayBeSettings(file: string, tree: Tree): boolean {
  return tree.files.has(file) && !/(^|\/)\./.test(file) && !/^\W*apiVersion"?:/m.test(tree.bytesOf(file).toString());
}

/** It holds our kinds or Applications, by its own text or by that of the chart or kustomization that it lies in. */
function looksOurs(file: string, tree: Tree): boolean {
  if (!tree.files.has(file)) return false;
  const finder = new InputFinder(tree);
  finder.add(file);
  const ancestors = file.split('/').map((_, index, segments) => segments.slice(0, index).join('/') || '.');
  const holder = ancestors.findLast((directory) =>
    tree.filesAt(directory).some((other) => isPackageFile(other) && posix.dirname(other) === directory),
  );
  if (holder) finder.addSource(holder, {});
  const { text, applications } = contentsOf([{ tree, isHere: true, files: [...finder.files] }], '', false);
  return applications || OUR_GROUPS.test(text);
}
