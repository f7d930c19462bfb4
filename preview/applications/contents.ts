import { gunzipSync } from 'node:zlib';
import { LIMITS } from '../../plugin/limits.ts';
import type { Inputs } from './unit.ts';

/** What a source could yield, as far as its text tells without a render. Each errs on the side of yes. */
export interface Contents {
  /** Our kinds, tests, or what configures a load balancer. */
  ours: boolean;
  applications: boolean;
  /** Some of it is not at hand, such as a chart's dependency or a remote base, so it could yield anything. */
  unknown: boolean;
  text: string;
}

const OURS = /\.k8s\.aws|ackord|\balb\b/;
const APPLICATIONS = /\bApplication(?:Set)?\b/;

/** `settings` is the text of the source's parameters. */
export function contentsOf(inputs: readonly Inputs[], settings: string, isPartial: boolean): Contents {
  const texts = inputs.flatMap(({ tree, files }) => {
    tree.load(files);
    return files.map((file) => textOf(file, tree.bytesOf(file)));
  });
  const text = [settings, ...texts].join('\n');
  const unknown = isPartial || texts.includes(undefined);
  // The values of a chart that makes Applications name their repositories.
  const applications =
    (text.includes('argoproj.io/v1') && APPLICATIONS.test(text)) || (unknown && text.includes('repoURL'));
  return { ours: OURS.test(text), applications, unknown, text };
}

export function couldMatter({ ours, applications, unknown }: Contents): boolean {
  return ours || applications || unknown;
}

/** Undefined for manifests that cannot be read as text. A packed chart's files are legible within its archive. */
function textOf(file: string, bytes: Buffer): string | undefined {
  if (!file.endsWith('.tgz')) return /\.(ya?ml|json)$/.test(file) && bytes.includes(0) ? undefined : bytes.toString();
  try {
    return gunzipSync(bytes, { maxOutputLength: LIMITS.input }).toString();
  } catch {
    return undefined;
  }
}
