import DataLoader from 'dataloader';
import { isFields, type Fields } from '../../../core/values.ts';
import { Refusal } from '../../../plugin/problems.ts';
import { listAt } from '../../../plugin/values.ts';
import { fillGoTemplates, type Filling } from './go-templates.ts';

/** Fills the keys and strings of a value, each on its own, as the ApplicationSet controller does. */
export type Fill = <T>(value: T, parameters: Fields) => Promise<T>;

/** Runs of Helm by their input, so that the two sides share those of an unchanged ApplicationSet. */
export type FilledTemplates = Map<string, Promise<string[][]>>;

export function fillerFor(spec: Fields, runs: FilledTemplates): Fill {
  if (spec.goTemplate !== true) {
    return (value, parameters) => Promise.resolve(mapTemplates(value, (text) => fillPlain(text, parameters)));
  }
  const isStrict = listAt(spec, 'goTemplateOptions').includes('missingkey=error');
  const batches = new DataLoader((fillings: readonly Filling[]) => {
    const key = JSON.stringify(fillings);
    const filled = runs.get(key) ?? fillGoTemplates(fillings);
    runs.set(key, filled);
    return filled;
  });
  return async (value, parameters) => {
    const texts: string[] = [];
    mapTemplates(value, (text) => (texts.push(text), text));
    if (texts.length === 0) return value;
    const filled = await batches.load({ texts, parameters });
    const lacking = isStrict ? texts[filled.findIndex((text) => text.includes('<no value>'))] : undefined;
    if (lacking) throw new Refusal(`its template ${JSON.stringify(lacking)} names a parameter that is missing`);
    let next = 0;
    return mapTemplates(value, () => filled[next++] ?? '');
  };
}

/** A name that is no parameter stays as it was written. */
function fillPlain(text: string, parameters: Fields): string {
  return text.replace(/\{\{(.*?)\}\}/gs, (whole, name: string) => {
    const value = parameters[name.trim()];
    return typeof value === 'string' ? value : whole;
  });
}

export function mapTemplates<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return (value.includes('{{') ? change(value) : value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapTemplates(item, change)) as T;
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map((entry) => mapTemplates(entry, change))) as T;
}

/** A pattern for all that a template could give. */
export function asPattern(template: string): string {
  return template.replace(/\{\{-? *(?:if|range|with)\b.*\}\}|\{\{.*?\}\}/gs, '*');
}
