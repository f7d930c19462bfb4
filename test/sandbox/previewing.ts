import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect } from 'vitest';
import type { PreviewOptions } from '../../preview/options.ts';
import { preview } from '../../preview/preview.ts';
import type { Report } from '../../preview/report.ts';
import type { KubeObject } from './kube.ts';
import { toYaml } from './manifests.ts';
import { projectPath } from './paths.ts';
import { temporaryDirectory } from './process.ts';
import { configMap } from './rendering.ts';

const schema = JSON.parse(readFileSync(projectPath('schemas/preview.schema.json'), 'utf8'));
const validate = new Ajv({ removeAdditional: 'all', allowUnionTypes: true }).compile(schema);

/** Parses a JSON report, which must follow the published schema and have no field that it leaves out. */
export function parseReport(json: string): Report {
  const described = JSON.parse(json);
  expect(validate(described) ? [] : validate.errors).toEqual([]);
  expect(described).toEqual(JSON.parse(json));
  return described;
}

/** The offline report on going from one set of objects to another. */
export async function previewOf(base: KubeObject[], head: KubeObject[], options: Partial<PreviewOptions> = {}) {
  const scratch = temporaryDirectory();
  try {
    scratch.write('base/app.yaml', toYaml(...base, configMap('unrelated')));
    scratch.write('head/app.yaml', toYaml(...head, configMap('unrelated')));
    const report = await preview(`${scratch.path}/head`, { base: `${scratch.path}/base`, ...options });
    return parseReport(JSON.stringify({ ...report, base: 'main' }));
  } finally {
    scratch.remove();
  }
}

/** Errors and warnings, as `severity code`. */
export const risksOf = ({ findings }: Report) =>
  findings.filter(({ severity }) => severity !== 'note').map(({ severity, code }) => `${severity} ${code}`);

export const messageOf = ({ findings }: Report, code: string) =>
  findings
    .filter((finding) => finding.code === code)
    .map(({ message }) => message)
    .join('\n');

export const callsOf = ({ changes }: Report) =>
  changes.map(({ action, name, calls }) => [action, name, ...calls.map(({ operation }) => operation)].join(' '));

export const trafficOf = ({ traffic }: Report) =>
  traffic.map(({ name, effect, direction, ports, peer }) => `${name} ${effect} ${direction} ${ports}: ${peer}`);
