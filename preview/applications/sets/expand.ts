import { groupedBy, type Fields } from '../../../core/values.ts';
import { mergePatch } from '../../../plugin/application.ts';
import { Refusal } from '../../../plugin/problems.ts';
import { fieldsAt, listAt, lookUp, stringAt } from '../../../plugin/values.ts';
import { readValue } from '../../../plugin/yaml/documents.ts';
import { generate, typeOf, type Generating } from './generators.ts';
import { merged } from './parameters.ts';

const FINALIZER = 'resources-finalizer.argocd.argoproj.io';

/** The template of each generator, which is its own over the set's. */
export function templatesOf(set: Fields): Fields[] {
  return listAt(set, 'spec', 'generators').map((generator) =>
    merged(withoutBlanks(fieldsAt(generator, typeOf(generator), 'template')), fieldsAt(set, 'spec', 'template')),
  );
}

/** The Applications that the ApplicationSet controller makes of a set. */
export async function expand(set: Fields, generating: Generating): Promise<Fields[]> {
  const spec = fieldsAt(set, 'spec');
  const templates = templatesOf(set);
  const keepsResources = lookUp(spec, ['syncPolicy', 'preserveResourcesOnDeletion']) === true;
  const applicationOf = async (template: Fields, parameters: Fields): Promise<Fields> => {
    const [filled, patch] = await generating.fill(
      [template, stringAt(spec, 'templatePatch') ?? ''] as const,
      parameters,
    );
    const own = listAt(filled, 'metadata', 'finalizers');
    const finalizers = own.length > 0 || keepsResources ? own : [FINALIZER];
    const patched = fieldsAt(mergePatch(merged({ metadata: { finalizers } }, filled), readValue(patch) ?? {}));
    const namespace = stringAt(set, 'metadata', 'namespace');
    return merged({ apiVersion: set.apiVersion, kind: 'Application', metadata: { namespace } }, patched);
  };
  const generated = listAt(spec, 'generators').map(async (generator, index) => {
    const all = await generate(generator, generating);
    return Promise.all(all.map((parameters) => applicationOf(templates[index] ?? {}, parameters)));
  });
  const applications = (await Promise.all(generated)).flat();
  for (const [name, same] of groupedBy(applications, (one) => stringAt(one, 'metadata', 'name') ?? '')) {
    if (same.length > 1) throw new Refusal(`it generates ${same.length} Applications with the name "${name}"`);
  }
  return applications;
}

/** The CRD makes a generator's template spell out required fields, which people leave blank to take the set's. */
function withoutBlanks(template: Fields): Fields {
  const isBlank = (value: unknown): boolean => !value || (Array.isArray(value) && value.length === 0);
  return JSON.parse(JSON.stringify(template, (_, value: unknown) => (isBlank(value) ? undefined : value))) as Fields;
}
