import type { Fields } from '../../core/values.ts';
import { stringAt } from '../values.ts';

/**
 * Whether an object is a test in Git, which no cluster may see. A slip in its kind or its apiVersion is caught too, to
 * be reported when the tests are read. Every render asks this, so this module imports none of the analysis.
 */
export function isTest(object: Fields): boolean {
  const apiVersion = stringAt(object, 'apiVersion') ?? '';
  if (/^ackord(\/|$)/i.test(apiVersion)) return true;
  return /^(Network|WebACL)Test$/i.test(String(object.kind)) && /^(v1|ack)|services\.k8s\.aws|^$/i.test(apiVersion);
}
