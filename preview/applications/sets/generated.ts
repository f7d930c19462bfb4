import type { Fields } from '../../../core/values.ts';
import { problemOf, Refusal } from '../../../plugin/problems.ts';
import { decode } from '../../../plugin/sources/text.ts';
import { fieldsAt, listAt } from '../../../plugin/values.ts';
import { readValue, splitDocuments } from '../../../plugin/yaml/documents.ts';

/** The Applications in what `kubectl get` or `argocd appset generate` prints, as YAML or JSON. */
export function applicationsIn(file: string, bytes: Buffer): Fields[] {
  try {
    return splitDocuments(decode(bytes))
      .map(({ text }) => readValue(text))
      .flatMap((document) => (fieldsAt(document).items ? listAt(document, 'items') : document))
      .map((item) => fieldsAt(item))
      .filter(({ kind, spec }) => (kind || 'Application') === 'Application' && spec);
  } catch (error) {
    throw new Refusal(problemOf(error).message, { ...problemOf(error), file });
  }
}
